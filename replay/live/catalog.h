#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/mutex.h"
#include "replay/live/parts.h"

namespace epochal::replay {

// A state that has the level and every table, with an empty placeholder for each partition, and no
// views. Its lock is never held while an operation is applied, so reading it waits for none.
class Catalog {
 public:
  // Returns `read(state)`. `rests_on` rises to the index of the last change to what the state says
  // of `table`, or without one, to the level and the tables' names.
  template <typename Reader>
  auto Read(std::optional<std::string_view> table, uint64_t& rests_on, const Reader& read) const {
    const MutexLock lock(mutex_);
    const auto changed = table ? table_changed_.find(*table) : table_changed_.end();
    rests_on =
        std::max(rests_on, changed == table_changed_.end() ? names_changed_ : changed->second);
    return read(state_);
  }

  // `rests_on` rises to the index of the last change.
  state::State Copy(uint64_t& rests_on) const;

  // Held from a change until its operation has its index, so that the two are seen together.
  Mutex& mutex() const ABSL_LOCK_RETURNED(mutex_) { return mutex_; }

  // Takes over what `changed` says of the part, whose partitions must be placeholders.
  void Update(const Part& part, const state::State& changed, uint64_t index)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Replace(state::State state) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

 private:
  void UpdateTable(const Part& part, const state::State& changed, uint64_t index)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  mutable Mutex mutex_;
  state::State state_ ABSL_GUARDED_BY(mutex_);

  // Indexes, of the changes since the store was opened.
  uint64_t changed_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t names_changed_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<std::string, uint64_t, std::less<>> table_changed_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace epochal::replay
