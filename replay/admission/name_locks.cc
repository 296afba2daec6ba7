#include "replay/admission/name_locks.h"

#include <list>
#include <map>

#include "base/mutex.h"

namespace epochal::replay {

struct NameLocks::Queues {
  // Whether no earlier request conflicts with this one.
  bool IsFree(const Held& request) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
    for (const std::string& name : request.names_) {
      for (const Held* earlier : by_name.at(name)) {
        if (earlier == &request) break;
        if (request.exclusive_ || earlier->exclusive_) return false;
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

NameLocks::Held::Held(std::shared_ptr<Queues> queues, std::vector<std::string> names,
                      bool exclusive)
    : queues_(std::move(queues)), names_(std::move(names)), exclusive_(exclusive) {}

NameLocks::Held::~Held() {
  Queues& queues = *queues_;
  const MutexLock lock(queues.mutex);
  for (const std::string& name : names_) {
    const auto queue = queues.by_name.find(name);
    if (queue == queues.by_name.end()) continue;
    queue->second.remove(this);
    if (queue->second.empty()) queues.by_name.erase(queue);
  }
  queues.released.NotifyAll();
}

NameLocks::Hold NameLocks::Take(std::vector<std::string> names, bool exclusive, Deadline deadline) {
  Hold request = std::make_unique<Held>(queues_, std::move(names), exclusive);
  Queues& queues = *queues_;
  const MutexLock lock(queues.mutex);
  for (const std::string& name : request->names_) queues.by_name[name].push_back(request.get());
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
