#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/mutex.h"
#include "epochal/admission.h"
#include "replay/engine/engine_ref.h"

namespace epochal::replay {

// Commits the failures of a host's offloads, and keeps a table shut for as long as one cannot be
// committed. Also remembers when rows were last taken back from each table. Any thread may call.
class OffloadFailures : public Observer {
 public:
  explicit OffloadFailures(const std::shared_ptr<Engine>& engine) : engine_(engine) {}

  // See Store::RunOffload. `segment` lacks only the error.
  absl::Status Run(OffloadFailure segment, const Offload& offload);

  // Whether the table has had a failure that is not applied yet.
  bool IsShut(const std::string& table) const;

  // Tries again to commit that failure.
  void Retry(Engine& engine, const std::string& table);

  // The index of the table's last offload failure since the store was opened, or 0.
  uint64_t LastFailure(const std::string& table) const;

  // The same for any operation that takes rows back: a failure, a rewind or a drop.
  uint64_t LastRetraction(const std::string& table) const;

  void Sequenced(const state::Prepared& applied, uint64_t index) override;
  absl::Status BeforeClose(Engine& engine) override;

 private:
  struct Uncommitted {
    OffloadFailure failure;
    bool claimed = true;  // A thread is committing it.
  };

  void Mark(OffloadFailure failure);

  // Returns and logs an error if a restart would lose the failure.
  absl::Status Commit(Engine& engine, const OffloadFailure& failure);

  const EngineRef engine_;

  mutable Mutex
      mutex_;  // Taken under the engine's locks, so no call to the engine is made under it.
  std::map<std::string, uint64_t> last_failure_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, uint64_t> last_retraction_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, Uncommitted> uncommitted_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace epochal::replay
