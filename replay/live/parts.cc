#include "replay/live/parts.h"

#include <algorithm>
#include <utility>

namespace epochal::replay {

std::shared_ptr<Part> Parts::Find(PartName name) const {
  const MutexLock lock(mutex_);
  const auto found = parts_.find(name);
  return found == parts_.end() ? nullptr : found->second;
}

std::vector<std::shared_ptr<Part>> Parts::Below(PartName parent) const {
  std::vector<std::shared_ptr<Part>> below;
  const MutexLock lock(mutex_);
  for (auto at = parts_.upper_bound(parent); at != parts_.end(); ++at) {
    if (parent.number == PartName::kTable && at->first.table != parent.table) break;
    below.push_back(at->second);
  }
  return below;
}

std::shared_ptr<Part> Parts::Add(std::shared_ptr<Part> part) {
  const PartName name = part->name();
  const MutexLock lock(mutex_);
  return parts_.emplace(name, std::move(part)).first->second;
}

void Parts::Forget(Part& part) noexcept {
  if (std::exchange(part.forgotten, true)) return;
  const MutexLock lock(mutex_);
  parts_.erase(part.name());
}

// It delegates, so that the destructor unlocks if this throws.
Hold::Hold(Parts& parts, Reach& reach) : Hold(parts) {
  const std::vector<PartName>& names = reach.Names();
  while (!names.empty() && !TakeAll(names)) {
    Release();
    deadline_.reset();
  }
}

uint64_t Hold::last_index() const {
  uint64_t last = 0;
  for (const auto& part : held_) last = std::max(last, part->last_index);
  return last;
}

bool Hold::TakeAll(const std::vector<PartName>& names) {
  if (busy_ != nullptr && !Take(std::exchange(busy_, nullptr))) return false;
  for (const PartName name : names) {
    if (!TakeNamed(name) || (name.has_children() && !TakeChildren(name))) return false;
  }
  // The part that was waited for may be a parent that was needed only to make a child.
  const PartName first = held_.front()->name();
  if (first.has_children() && names.front() != PartName{} &&
      !std::binary_search(names.begin(), names.end(), first)) {
    ReleaseRange(0, 1);
  }
  return true;
}

bool Hold::TakeNamed(PartName name) {
  if (const std::shared_ptr<Part> part = parts_.Find(name)) return Take(part);
  const size_t before = held_.size();
  if (!TakeNamed(name.parent())) return false;
  const size_t with_parent = held_.size();
  // A new part must be held, or nobody would forget it again.
  if (with_parent == held_.capacity()) held_.reserve(2 * with_parent);
  if (!Take(parts_.Add(std::make_shared<Part>(name)))) return false;
  ReleaseRange(before, with_parent);
  return true;
}

// Under the store's lock, a table's children can still grow until that table is held. So the list
// is taken again once all tables are.
bool Hold::TakeChildren(PartName parent) {
  for (int pass = parent.number == PartName::kStore ? 2 : 1; pass > 0; --pass) {
    for (const std::shared_ptr<Part>& part : parts_.Below(parent)) {
      if (!Take(part) && busy_ != nullptr) return false;
    }
  }
  return true;
}

bool Hold::Take(const std::shared_ptr<Part>& part) ABSL_NO_THREAD_SAFETY_ANALYSIS {
  if (part->holder.load(std::memory_order_relaxed) == this) return true;
  held_.push_back(part);
  if (held_.size() == 1) {
    part->lock.Lock();
  } else if (!part->lock.TryLock() && !WaitFor(*part)) {
    held_.pop_back();
    busy_ = part;
    return false;
  }
  if (part->forgotten) {
    part->lock.Unlock();
    held_.pop_back();
    return false;
  }
  part->holder.store(this, std::memory_order_relaxed);
  return true;
}

// Only a wait against the order of names can close a cycle, so that one is always brief. If it grew
// like the others, the Holds of a cycle could give up and meet again for ever longer.
bool Hold::WaitFor(Part& part) ABSL_NO_THREAD_SAFETY_ANALYSIS {
  const CondVar::Deadline now = CondVar::Deadline::clock::now();
  const auto is_later = [&part](const auto& held) { return part.name() < held->name(); };
  if (std::ranges::any_of(held_, is_later)) return part.lock.LockUntil(now + kFirstPatience);
  if (!deadline_) deadline_ = now + patience_;
  if (part.lock.LockUntil(*deadline_)) return true;
  patience_ *= 2;
  return false;
}

void Hold::ReleaseRange(size_t begin, size_t end) noexcept ABSL_NO_THREAD_SAFETY_ANALYSIS {
  for (size_t at = end; at-- > begin;) {
    Part& part = *held_[at];
    if (!part.exists) parts_.Forget(part);
    part.holder.store(nullptr, std::memory_order_relaxed);
    part.lock.Unlock();
  }
  held_.erase(held_.begin() + static_cast<ptrdiff_t>(begin),
              held_.begin() + static_cast<ptrdiff_t>(end));
}

}  // namespace epochal::replay
