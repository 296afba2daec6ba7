// Runs real threads in an order that a seed decides.
#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "tests/support/basics.h"

namespace epochal::test {

// Threads stop at each Yield. Once all have stopped there or block on each other, which the kernel
// tells, one of them goes on. So the code under test needs no hooks in its locks.
class Scheduler {
 public:
  explicit Scheduler(uint64_t seed) : random_(seed) {}

  // Returns when all have ended, and then throws what any of them threw.
  void Run(const std::vector<std::function<void()>>& threads);

  // For any thread during Run; at other times it returns at once. The choice goes by `label`, so
  // it does not matter which thread won a race to do the same thing.
  void Yield(std::string label);

 private:
  struct Waiter {
    std::string label;
    bool chosen = false;
    CondVar changed{};
  };

  Random random_;
  Mutex mutex_;
  std::atomic<bool> running_ = false;
  std::list<Waiter*> waiters_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace epochal::test
