#pragma once

#include <utility>
#include <vector>

#include "base/mutex.h"
#include "tools/benchmarks/peers/peer.h"

namespace epochal::bench {

// A peer that runs one transaction at a time. Waiting threads share the next transaction (group
// commit), as they would in a well-tuned program.
class SingleWriter : public Peer {
 public:
  void Commit(std::span<const Upsert> upserts) final {
    MutexLock lock(mutex_);
    waiting_.insert(waiting_.end(), upserts.begin(), upserts.end());
    const uint64_t transaction = begun_ + 1;
    while (ended_ < transaction && ended_ != begun_) ended_one_.Wait(mutex_);
    if (ended_ >= transaction) return;
    ++begun_;
    const std::vector<Upsert> group = std::exchange(waiting_, {});
    lock.Unlock();
    Transact(group);
    lock.Lock();
    ++ended_;
    lock.Unlock();
    ended_one_.NotifyAll();
  }

 private:
  virtual void Transact(std::span<const Upsert> upserts) = 0;

  Mutex mutex_;
  CondVar ended_one_;
  std::vector<Upsert> waiting_ ABSL_GUARDED_BY(mutex_);
  uint64_t begun_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t ended_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace epochal::bench
