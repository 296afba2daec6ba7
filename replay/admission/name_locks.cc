#include "replay/admission/name_locks.h"

#include <set>

namespace epochal::replay {

class NameLocks::Request {
 public:
  Request(NameLocks& locks, const std::vector<std::string>& names, bool exclusive)
      : locks_(locks), names_(names.begin(), names.end()), exclusive_(exclusive) {}
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  ~Request() {
    const std::lock_guard lock(locks_.mutex_);
    for (const std::string& name : names_) {
      const auto queue = locks_.queues_.find(name);
      if (queue == locks_.queues_.end()) continue;
      queue->second.remove(this);
      if (queue->second.empty()) locks_.queues_.erase(queue);
    }
    locks_.released_.notify_all();
  }

  bool Wait(Deadline deadline) const {
    std::unique_lock lock(locks_.mutex_);
    for (const std::string& name : names_) locks_.queues_[name].push_back(this);
    ++locks_.waiting_;
    const bool free = locks_.released_.wait_until(lock, deadline, [this] { return IsFree(); });
    --locks_.waiting_;
    return free;
  }

 private:
  bool IsFree() const {
    for (const std::string& name : names_) {
      for (const Request* earlier : locks_.queues_.at(name)) {
        if (earlier == this) break;
        if (exclusive_ || earlier->exclusive_) return false;
      }
    }
    return true;
  }

  NameLocks& locks_;
  const std::set<std::string> names_;
  const bool exclusive_;
};

size_t NameLocks::waiting() const {
  const std::lock_guard lock(mutex_);
  return waiting_;
}

NameLocks::Hold NameLocks::Take(const std::vector<std::string>& names, bool exclusive,
                                Deadline deadline) {
  auto request = std::make_shared<Request>(*this, names, exclusive);
  return request->Wait(deadline) ? request : nullptr;
}

}  // namespace epochal::replay
