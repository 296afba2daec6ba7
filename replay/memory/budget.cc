#include "replay/memory/budget.h"

#include <unistd.h>

#include <cstdlib>

#include "replay/memory/process_limit.h"

namespace epochal::replay {

const std::shared_ptr<MemoryBudget>& MemoryBudget::OfProcess() {
  struct Owned {
    pid_t process;
    std::shared_ptr<MemoryBudget> budget;
    const Owned* inherited;  // Kept, since its stores still point to it.
  };
  static std::atomic<const Owned*> current = nullptr;
  const Owned* known = current;
  if (known != nullptr && known->process == getpid()) return known->budget;
  const bool eager = std::getenv("EPOCHAL_TEST_RUNS") != nullptr;
  auto fresh = std::make_unique<const Owned>(
      Owned{getpid(), std::make_shared<MemoryBudget>(ProcessMemoryLimit() / 4, eager), known});
  return (current.compare_exchange_strong(known, fresh.get()) ? fresh.release() : known)->budget;
}

void MemoryBudget::UpdateLimit() {
  uint64_t least = 0;
  for (const MemoryAccount* account : accounts_) {
    const uint64_t chosen = account->chosen_bytes_;
    if (chosen != 0 && (least == 0 || chosen < least)) least = chosen;
  }
  limit_ = least == 0 ? default_bytes_ : least;
  account_count_ = accounts_.size();
}

absl::Status MemoryBudget::Relieve() {
  MutexLock lock(mutex_);
  const MemoryAccount* largest = nullptr;
  for (const MemoryAccount* account : accounts_) {
    if (!account->relief_->offered || !account->CanFree()) continue;
    if (largest == nullptr || account->freeable() > largest->freeable()) largest = account;
  }
  if (largest == nullptr) return absl::OkStatus();
  const std::shared_ptr<MemoryAccount::Relief> relief = largest->relief_;
  lock.Unlock();
  const MutexLock calling(relief->mutex);
  return relief->call ? relief->call() : absl::OkStatus();
}

bool MemoryBudget::MayCache(uint64_t bytes) const {
  // Writers make room as the caches grow, and a sixteenth lets the caches grow before they have.
  const uint64_t limit = limit_;
  return indexes_ + bytes <= limit / 5 * 3 && used() - std::min(used(), limit) <= limit / 16;
}

void MemoryBudget::Register(Cache& cache) {
  const MutexLock lock(caches_mutex_);
  caches_.insert(&cache);
}

void MemoryBudget::Unregister(Cache& cache) {
  const MutexLock lock(caches_mutex_);
  caches_.erase(&cache);
}

// Keys are placed by hash, so all parts of a cache are used alike, and replacing one by another
// would gain nothing. Only a cache that has fallen out of use makes room.
void MemoryBudget::MakeCacheRoom() {
  constexpr uint64_t kRefusalsPerLook = 16'384;
  if (++refusals_ % kRefusalsPerLook != 0) return;
  const MutexLock lock(caches_mutex_);
  for (Cache* cache : caches_) cache->DropUnlessUsed();
}

MemoryAccount::~MemoryAccount() {
  if (!joined_) return;
  SetDocBytes(0);
  const MutexLock lock(budget_->mutex_);
  budget_->accounts_.erase(this);
  budget_->UpdateLimit();
}

void MemoryAccount::Join() {
  if (joined_) return;
  const MutexLock lock(mutex_);
  if (joined_) return;
  const MutexLock budget_lock(budget_->mutex_);
  budget_->accounts_.insert(this);
  budget_->UpdateLimit();
  budget_->pages_ += pages_;
  budget_->docs_ += docs_;
  joined_ = true;
}

void MemoryAccount::CountPages(int64_t bytes) noexcept {
  const MutexLock lock(mutex_);
  pages_ += bytes;
  lasting_ = std::min(lasting_.load(), pages_.load());
  if (joined_) budget_->pages_ += bytes;
}

void MemoryAccount::SetDocBytes(uint64_t bytes) {
  const MutexLock lock(mutex_);
  if (joined_) budget_->docs_ += bytes - docs_;
  docs_ = bytes;
}

void MemoryAccount::NoteRelieved(uint64_t evictable) {
  const MutexLock lock(mutex_);
  lasting_ = pages_ - std::min(pages_.load(), evictable);
}

bool MemoryAccount::CanFree() const {
  return joined_ &&
         (budget_->eager_ ||
          freeable() > budget_->PageRoom() / 8 / std::max<size_t>(budget_->account_count_, 1));
}

void MemoryAccount::SetRelief(std::function<absl::Status()> relieve) {
  const MutexLock lock(relief_->mutex);
  relief_->offered = relieve != nullptr;
  relief_->call = std::move(relieve);
}

}  // namespace epochal::replay
