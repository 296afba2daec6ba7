#include "replay/admission/pins.h"

namespace epochal::replay {

Leases::Hold Leases::Take(const std::string& name, uint64_t number) {
  auto drop = [name, number](Leases* leases) { leases->Drop(name, number); };
  {
    const std::lock_guard lock(mutex_);
    names_[name].numbers.insert(number);
  }
  return {this, std::move(drop)};
}

void Leases::Drop(const std::string& name, uint64_t number) {
  std::multimap<uint64_t, std::function<void()>> due;
  {
    const std::lock_guard lock(mutex_);
    const auto at = names_.find(name);
    auto& [numbers, callbacks] = at->second;
    numbers.erase(numbers.find(number));
    while (!callbacks.empty() && NoneBelow(name, callbacks.begin()->first)) {
      due.insert(callbacks.extract(callbacks.begin()));
    }
    if (numbers.empty()) names_.erase(at);
    dropped_.notify_all();
  }
  for (const auto& entry : due) entry.second();
}

bool Leases::NoneBelow(const std::string& name, uint64_t number) const {
  const auto at = names_.find(name);
  return at == names_.end() || at->second.numbers.empty() || *at->second.numbers.begin() >= number;
}

bool Leases::AwaitNoneBelow(const std::string& name, uint64_t number,
                            std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  ++waiting_;
  const bool gone = dropped_.wait_until(lock, deadline, [&] { return NoneBelow(name, number); });
  --waiting_;
  return gone;
}

void Leases::WhenNoneBelow(const std::string& name, uint64_t number, std::function<void()> then) {
  std::unique_lock lock(mutex_);
  if (NoneBelow(name, number)) {
    lock.unlock();
    return then();
  }
  names_[name].callbacks.emplace(number, std::move(then));
}

size_t Leases::waiting() const {
  const std::lock_guard lock(mutex_);
  return waiting_;
}

}  // namespace epochal::replay
