#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include "base/mutex.h"
#include "journal/stop_signal.h"
#include "state/apply.h"

namespace epochal::replay {

// An open store's state, and the lock that keeps readers from seeing half an operation. It knows
// nothing of the journal, so what it shows may not be durable yet: see Engine::Read.
//
// An operation that fails midway leaves the state unusable. Apply then stops the store before it
// lets go of the lock, and nothing reads the state of a store that has stopped.
class GuardedState {
 public:
  GuardedState(state::State state, uint64_t work, journal::StopSignal& stop);

  // Returns `read(state)`, which is a StatusOr. Commits wait meanwhile, so `read` should take a
  // small value or an O(1) copy of a part, and no more.
  template <typename Reader>
  auto Read(const Reader& read) -> decltype(read(std::declval<const state::State&>())) {
    const MutexLock lock(mutex_);
    if (!stop_.running()) return stop_.status();
    return read(std::as_const(state_));
  }

  absl::StatusOr<state::State> Copy() {
    return Read([](const state::State& all) { return absl::StatusOr<state::State>(all); });
  }

  // These two are for the holder of the Sequencer's lock. Apply calls `accepted` unless it refuses
  // the operation, and before any reader can see it.
  absl::StatusOr<Result> Apply(const state::Prepared& operation,
                               absl::FunctionRef<void(const state::State&)> accepted);
  void Replace(state::State later);

  // Exchanges pages for others with the same bytes.
  void Remap(const state::KeyMap::Replacements& replacements);

  // These take no lock.
  uint64_t index() const { return index_; }
  uint64_t key_seed() const { return key_seed_; }
  uint64_t work() const { return work_; }  // See state::Apply. Since the image that was opened.

  // Returns once the state is at `index` or beyond, the store has stopped, or the deadline is past.
  void AwaitIndex(uint64_t index, CondVar::Deadline deadline);

  // Makes those who wait in AwaitIndex look again. To be called after a run of Apply.
  void WakeWaiters();

 private:
  journal::StopSignal& stop_;

  Mutex mutex_;  // Never held during I/O, so readers do not wait for the disk.
  state::State state_ ABSL_GUARDED_BY(mutex_);

  // Written under mutex_.
  std::atomic<uint64_t> index_;
  std::atomic<uint64_t> key_seed_;
  std::atomic<uint64_t> work_;

  // A lock of its own, because the store may be stopped under any other.
  Mutex waiters_mutex_ ABSL_ACQUIRED_AFTER(mutex_);
  CondVar waiters_;
};

}  // namespace epochal::replay
