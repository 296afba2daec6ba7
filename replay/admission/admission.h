// What stands behind epochal/admission.h.
#pragma once

#include <atomic>
#include <map>

#include <absl/status/statusor.h>

#include "epochal/admission.h"
#include "replay/admission/name_locks.h"
#include "replay/admission/offload_failures.h"
#include "replay/admission/pins.h"
#include "state/state.h"

namespace epochal::replay {

struct PermitHold {
  NameLocks::Hold partition;
};

struct AdmittedQuery {
  uint64_t index = 0;
  std::vector<Pins::Pin> pins;
  std::map<std::string, std::vector<std::pair<uint32_t, state::Segments>>, std::less<>> tables;
};

// Owned by a Store. What it hands out shares the little that it needs, and so may outlive both.
class Admission {
 public:
  // Becomes an observer of the engine, which must outlive it.
  explicit Admission(const std::shared_ptr<Engine>& engine);

  absl::StatusOr<ConsumerPermit> AdmitConsumer(const std::string& table, uint32_t partition,
                                               Deadline deadline);
  absl::Status RunOffload(OffloadFailure segment, const Offload& offload) {
    return failures_->Run(std::move(segment), offload);
  }

  // To be taken before an operation is submitted. A query that may have seen the operation waits
  // for it, so commits never wait for queries, and copy no bitmap unless there is one.
  Pins::Pin HoldBack(const std::string& table) { return unpublished_.Take(table, tickets_++); }

  absl::StatusOr<Query> AdmitQuery(const Names& tables, Deadline deadline,
                                   Seen seen = Seen::kDurable);

  void WhenUnreferenced(const std::string& table, uint64_t index, std::function<void()> then) {
    queries_.WhenNoneBelow(table, index, std::move(then));
  }

  // The consumers and queries that wait.
  size_t waiting() const { return permits_.waiting() + unpublished_.waiting(); }

 private:
  absl::StatusOr<const state::Table*> OpenTable(const state::State& state,
                                                const std::string& name) const;
  absl::Status CheckOpen(const std::string& table);
  absl::StatusOr<Query> TakeQuery(const Names& tables, Deadline deadline, Seen seen);
  absl::StatusOr<uint64_t> FillQuery(const Names& tables, Seen seen, uint64_t& rests_on,
                                     AdmittedQuery& query);

  Engine& engine_;
  const std::shared_ptr<OffloadFailures> failures_;
  NameLocks permits_;  // By partition and table.
  std::atomic<uint64_t> tickets_ = 0;
  Pins unpublished_;  // By table and ticket.
  Pins queries_;      // By table and index.
};

}  // namespace epochal::replay
