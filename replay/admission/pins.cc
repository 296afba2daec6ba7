#include "replay/admission/pins.h"

#include <map>
#include <set>

#include "base/mutex.h"

namespace epochal::replay {

struct Pins::Pinned {
  using Callbacks = std::multimap<uint64_t, std::function<void()>>;
  struct Numbers {
    std::multiset<uint64_t> numbers;
    Callbacks callbacks;
  };

  bool NoneBelow(const std::string& name, uint64_t number) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
    const auto at = by_name.find(name);
    return at == by_name.end() || at->second.numbers.empty() ||
           *at->second.numbers.begin() >= number;
  }

  Mutex mutex;
  CondVar dropped;
  std::map<std::string, Numbers> by_name ABSL_GUARDED_BY(mutex);
  size_t waiting ABSL_GUARDED_BY(mutex) = 0;
};

Pins::Pins() : pinned_(std::make_shared<Pinned>()) {}

Pins::Pin Pins::Take(const std::string& name, uint64_t number) {
  Pin pin(name, number);
  const MutexLock lock(pinned_->mutex);
  pinned_->by_name[name].numbers.insert(number);
  pin.pinned_ = pinned_;
  return pin;
}

Pins::Pin::~Pin() {
  if (pinned_ == nullptr) return;
  Pinned::Callbacks due;
  MutexLock lock(pinned_->mutex);
  const auto at = pinned_->by_name.find(name_);
  auto& [numbers, callbacks] = at->second;
  numbers.erase(numbers.find(number_));
  while (!callbacks.empty() && pinned_->NoneBelow(name_, callbacks.begin()->first)) {
    due.insert(callbacks.extract(callbacks.begin()));
  }
  if (numbers.empty()) pinned_->by_name.erase(at);
  pinned_->dropped.NotifyAll();
  lock.Unlock();
  for (const auto& entry : due) entry.second();
}

bool Pins::AwaitNoneBelow(const std::string& name, uint64_t number, Deadline deadline) {
  const MutexLock lock(pinned_->mutex);
  ++pinned_->waiting;
  while (!pinned_->NoneBelow(name, number) && pinned_->dropped.Wait(pinned_->mutex, deadline)) {
  }
  --pinned_->waiting;
  return pinned_->NoneBelow(name, number);
}

void Pins::WhenNoneBelow(const std::string& name, uint64_t number, std::function<void()> then) {
  MutexLock lock(pinned_->mutex);
  if (pinned_->NoneBelow(name, number)) {
    lock.Unlock();
    return then();
  }
  pinned_->by_name[name].callbacks.emplace(number, std::move(then));
}

size_t Pins::waiting() const {
  const MutexLock lock(pinned_->mutex);
  return pinned_->waiting;
}

}  // namespace epochal::replay
