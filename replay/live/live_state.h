#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include "journal/stop_signal.h"
#include "replay/live/catalog.h"
#include "replay/live/parts.h"

namespace epochal::replay {

// An open store's state, divided into parts that change at the same time. It knows nothing of the
// journal, so what it shows may not be durable yet: each read raises `rests_on` to the index that
// must be, for its answer to be.
//
// An operation that fails midway leaves its parts unusable. It stops the store before it unlocks
// them, and nothing reads the state of a store that has stopped.
class LiveState {
 public:
  LiveState(state::State state, journal::StopSignal& stop);

  // Each returns `read(state)`, a StatusOr, for a state that has at least what its name says, and
  // no index. Commits to that wait meanwhile, so `read` should take a small value or an O(1) copy.

  template <typename Reader>
  auto ReadCatalog(std::optional<std::string_view> table, uint64_t& rests_on, const Reader& read) {
    return catalog_.Read(table, rests_on,
                         [&](const state::State& state) { return Show(state, read); });
  }

  template <typename Reader>
  auto ReadViews(uint64_t& rests_on, const Reader& read) {
    const FairLockGuard lock(views_->lock);
    rests_on = std::max(rests_on, views_->last_index);
    return Show(views_->state, read);
  }

  // Calls `work(part)` under the lock of a partition, or fails with Error::kNotFound. `known` is
  // null, or what an earlier call for this partition has left there, which spares a search.
  template <typename Work>
  auto WithPartition(std::string_view table, uint32_t number, std::shared_ptr<Part>& known,
                     uint64_t& rests_on, const Work& work) -> decltype(work(*known)) {
    while (true) {
      if (known != nullptr) {
        const FairLockGuard lock(known->lock);
        if (!stop_.running()) return stop_.status();
        rests_on = std::max(rests_on, known->last_index);
        if (!known->forgotten && known->exists) return work(*known);
      }
      ASSIGN_OR_RETURN(known, FindPartition(table, number, rests_on));
    }
  }

  // A copy of all, in a time that grows with the number of partitions. `hold` is on the store.
  absl::StatusOr<state::State> Copy(const Hold& hold, uint64_t index) const;

  // `hold` is on the store.
  void Replace(const Hold& hold, state::State state);

  // Visits each partition's part under its lock, one after another.
  void ForEachPartition(absl::FunctionRef<void(Part&)> visit);

  Parts& parts() { return parts_; }
  Catalog& catalog() { return catalog_; }

  // Takes no lock. On a follower it may change with Replace.
  uint64_t key_seed() const { return key_seed_; }

 private:
  template <typename Reader>
  auto Show(const state::State& state, const Reader& read) const -> decltype(read(state)) {
    if (!stop_.running()) return stop_.status();
    return read(state);
  }

  absl::StatusOr<std::shared_ptr<Part>> FindPartition(std::string_view table, uint32_t number,
                                                      uint64_t& rests_on);
  std::shared_ptr<Part> AddPart(PartName name, uint64_t index = 0, state::State state = {});
  void Divide(state::State state);

  journal::StopSignal& stop_;
  Parts parts_;
  Catalog catalog_;
  const std::shared_ptr<Part> views_;
  std::atomic<uint64_t> key_seed_;
};

// Makes the state of a partition's Part, and leaves a placeholder in `whole`.
state::State TakePartition(std::string_view table, uint32_t number, state::State& whole);

// The place of a part's partition in `state`, or in the part's own state.
state::Cow<state::Partition>& PartitionIn(state::State& state, const Part& part);
inline state::Cow<state::Partition>& PartitionIn(Part& part) {
  return PartitionIn(part.state, part);
}

}  // namespace epochal::replay
