#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

namespace epochal::replay {

// Numbers that are outstanding under a name, for those who wait until the low ones are gone.
// Taking a lease never waits.
class Leases {
 public:
  using Hold = std::shared_ptr<void>;  // The lease lasts as long as this. Any thread may drop it.

  Hold Take(const std::string& name, uint64_t number);

  // Returns false if a lease below `number` is still there at the deadline.
  bool AwaitNoneBelow(const std::string& name, uint64_t number,
                      std::chrono::steady_clock::time_point deadline);

  // Calls `then` now, or on the thread that drops the last such lease.
  void WhenNoneBelow(const std::string& name, uint64_t number, std::function<void()> then);

  size_t waiting() const;

 private:
  struct Outstanding {
    std::multiset<uint64_t> numbers;
    std::multimap<uint64_t, std::function<void()>> callbacks;
  };

  bool NoneBelow(const std::string& name, uint64_t number) const;
  void Drop(const std::string& name, uint64_t number);

  mutable std::mutex mutex_;
  std::condition_variable dropped_;
  std::map<std::string, Outstanding> names_;
  size_t waiting_ = 0;
};

}  // namespace epochal::replay
