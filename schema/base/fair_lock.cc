#include "base/fair_lock.h"

namespace epochal {
namespace {

// A few microseconds, which is less than it takes to sleep and be woken.
constexpr int kSpins = 4000;

}  // namespace

bool FairLock::Wait(CondVar::Deadline deadline) {
  for (int spin = 0; spin < kSpins; ++spin) {
    if (!held_.load(std::memory_order_relaxed) && TakeInTurn()) return true;
  }
  const MutexLock lock(mutex_);
  ++sleepers_;
  bool taken = TakeInTurn();
  bool overtaken = false;
  for (bool in_time = true; !taken && in_time;) {
    in_time = released_.Wait(mutex_, deadline);
    taken = !held_.exchange(true);
    if (!taken && !overtaken) ++overtaken_;
    overtaken = overtaken || !taken;
  }
  if (overtaken) --overtaken_;
  --sleepers_;
  return taken;
}

void FairLock::WakeOne() {
  const MutexLock lock(mutex_);
  released_.NotifyOne();
}

}  // namespace epochal
