#include "replay/engine/guarded_state.h"

#include "base/boundaries.h"
#include "base/invariant.h"
#include "state/upsert/keys/remap.h"

namespace epochal::replay {

GuardedState::GuardedState(state::State state, uint64_t work, journal::StopSignal& stop)
    : stop_(stop),
      state_(std::move(state)),
      index_(state_.index),
      key_seed_(state_.key_seed),
      work_(work) {
  stop_.OnStop([this] { WakeWaiters(); });
}

absl::StatusOr<Result> GuardedState::Apply(const state::Prepared& operation,
                                           absl::FunctionRef<void(const state::State&)> accepted) {
  const MutexLock lock(mutex_);
  if (!stop_.running()) return stop_.status();
  absl::StatusOr<Result> answer = OperationStep([&, state = &state_] {
    uint64_t work = work_;
    absl::StatusOr<Result> applied = state::Apply(operation, *state, work);
    EPOCHAL_CHECK(state->index == index_ + (applied.ok() ? 1 : 0));
    if (!applied.ok()) return applied;
    accepted(*state);
    index_.store(state->index, std::memory_order_release);
    work_.store(work, std::memory_order_release);
    return applied;
  });
  if (state::IsFatal(answer.status())) return stop_.Stop(StoreStopped(answer.status()));
  return answer;
}

void GuardedState::Replace(state::State later) {
  const MutexLock lock(mutex_);
  EPOCHAL_CHECK(later.index >= index_);
  std::swap(state_, later);  // The old state is freed after the lock is.
  index_ = state_.index;
  key_seed_ = state_.key_seed;
  WakeWaiters();
}

void GuardedState::Remap(const state::KeyMap::Replacements& replacements) {
  const MutexLock lock(mutex_);
  if (stop_.running()) state::RemapPages(replacements, state_);
}

void GuardedState::AwaitIndex(uint64_t index, CondVar::Deadline deadline) {
  const MutexLock lock(waiters_mutex_);
  while (index_ < index && stop_.running() && waiters_.Wait(waiters_mutex_, deadline)) {
  }
}

void GuardedState::WakeWaiters() {
  const MutexLock lock(waiters_mutex_);
  waiters_.NotifyAll();
}

}  // namespace epochal::replay
