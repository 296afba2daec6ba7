#include "replay/name_locks.h"

#include <algorithm>

namespace epochal::replay {

size_t NameLocks::waiting() const {
  const std::lock_guard lock(mutex_);
  return waiting_;
}

NameLocks::Hold NameLocks::Take(const std::vector<std::string>& names, bool exclusive) {
  Request wanted{{names.begin(), names.end()}, exclusive};
  std::unique_lock lock(mutex_);
  const auto request = requests_.insert(requests_.end(), std::move(wanted));
  ++waiting_;
  released_.wait(lock, [&] { return IsFree(request); });
  --waiting_;
  lock.unlock();
  return {this, [request](NameLocks* locks) {
            const std::lock_guard releasing(locks->mutex_);
            locks->requests_.erase(request);
            locks->released_.notify_all();
          }};
}

bool NameLocks::IsFree(Requests::const_iterator request) const {
  return std::none_of(requests_.begin(), request, [&request](const Request& earlier) {
    return (earlier.exclusive || request->exclusive) &&
           std::any_of(
               earlier.names.begin(), earlier.names.end(),
               [&request](const std::string& name) { return request->names.contains(name); });
  });
}

}  // namespace epochal::replay
