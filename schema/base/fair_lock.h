#pragma once

#include <atomic>
#include <cstdint>

#include "base/mutex.h"

namespace epochal {

// A lock for what a thread takes millions of times a second, and now and then holds for long. A
// waiter spins before it sleeps, can give up at a deadline, and is not overtaken twice.
class ABSL_LOCKABLE FairLock {
 public:
  void Lock() ABSL_EXCLUSIVE_LOCK_FUNCTION() ABSL_NO_THREAD_SAFETY_ANALYSIS {
    LockUntil(CondVar::Deadline::max());
  }

  bool LockUntil(CondVar::Deadline deadline) ABSL_EXCLUSIVE_TRYLOCK_FUNCTION(true) {
    return TakeInTurn() || Wait(deadline);
  }
  bool TryLock() ABSL_EXCLUSIVE_TRYLOCK_FUNCTION(true) { return TakeInTurn(); }

  void Unlock() ABSL_UNLOCK_FUNCTION() {
    held_ = false;
    if (sleepers_ > 0) WakeOne();
  }

 private:
  bool TakeInTurn() {
    return overtaken_.load(std::memory_order_relaxed) == 0 && !held_.exchange(true);
  }
  bool Wait(CondVar::Deadline deadline);
  void WakeOne();

  std::atomic<bool> held_ = false;
  // Both are written under mutex_.
  std::atomic<uint32_t> sleepers_ = 0;
  std::atomic<uint32_t> overtaken_ = 0;  // The sleepers who were woken in vain. Newcomers queue.
  Mutex mutex_;
  CondVar released_;
};

class ABSL_SCOPED_LOCKABLE FairLockGuard {
 public:
  explicit FairLockGuard(FairLock& lock) ABSL_EXCLUSIVE_LOCK_FUNCTION(lock) : lock_(lock) {
    lock_.Lock();
  }
  FairLockGuard(const FairLockGuard&) = delete;
  FairLockGuard& operator=(const FairLockGuard&) = delete;
  ~FairLockGuard() ABSL_UNLOCK_FUNCTION() { lock_.Unlock(); }

 private:
  FairLock& lock_;
};

}  // namespace epochal
