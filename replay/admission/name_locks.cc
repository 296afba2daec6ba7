#include "replay/admission/name_locks.h"

#include <list>

#include "base/mutex.h"

namespace epochal::replay {

struct NameLocks::Queues {
  // Whether no earlier request conflicts with this one.
  bool IsFree(const Held& request) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
    for (const auto& [name, exclusive] : request.is_exclusive_) {
      for (const Held* earlier : by_name.at(name)) {
        if (earlier == &request) break;
        if (exclusive || earlier->is_exclusive_.at(name)) return false;
      }
    }
    return true;
  }

  Mutex mutex;
  CondVar released;
  // The requests that hold each name or wait for it, oldest first.
  std::map<std::string, std::list<const Held*>> by_name ABSL_GUARDED_BY(mutex);
  size_t waiting ABSL_GUARDED_BY(mutex) = 0;
};

NameLocks::NameLocks() : queues_(std::make_shared<Queues>()) {}

NameLocks::Held::Held(std::shared_ptr<Queues> queues, const Names& shared, const Names& exclusive)
    : queues_(std::move(queues)) {
  for (const std::string& name : shared) is_exclusive_[name] = false;
  for (const std::string& name : exclusive) is_exclusive_[name] = true;
}

NameLocks::Held::~Held() {
  Queues& queues = *queues_;
  const MutexLock lock(queues.mutex);
  for (const auto& entry : is_exclusive_) {
    const auto queue = queues.by_name.find(entry.first);
    if (queue == queues.by_name.end()) continue;
    queue->second.remove(this);
    if (queue->second.empty()) queues.by_name.erase(queue);
  }
  queues.released.NotifyAll();
}

NameLocks::Hold NameLocks::Take(const Names& shared, const Names& exclusive, Deadline deadline) {
  Hold request = std::make_unique<Held>(queues_, shared, exclusive);
  Queues& queues = *queues_;
  const MutexLock lock(queues.mutex);
  for (const auto& entry : request->is_exclusive_)
    queues.by_name[entry.first].push_back(request.get());
  ++queues.waiting;
  while (!queues.IsFree(*request) && queues.released.Wait(queues.mutex, deadline)) {
  }
  --queues.waiting;
  if (!queues.IsFree(*request)) return nullptr;
  return request;
}

size_t NameLocks::waiting() const {
  const MutexLock lock(queues_->mutex);
  return queues_->waiting;
}

}  // namespace epochal::replay
