#pragma once

#include <condition_variable>
#include <mutex>
#include <utility>
#include <vector>

#include "tools/benchmarks/peers/peer.h"

namespace epochal::bench {

// A peer that runs one transaction at a time. Its experts would let the threads that are waiting
// share the next one, so this does.
class SingleWriter : public Peer {
 public:
  void Commit(std::span<const Upsert> upserts) final {
    std::unique_lock lock(mutex_);
    waiting_.insert(waiting_.end(), upserts.begin(), upserts.end());
    const uint64_t transaction = begun_ + 1;
    ended_one_.wait(lock, [&] { return ended_ >= transaction || ended_ == begun_; });
    if (ended_ >= transaction) return;
    ++begun_;
    const std::vector<Upsert> group = std::exchange(waiting_, {});
    lock.unlock();
    Transact(group);
    lock.lock();
    ++ended_;
    lock.unlock();
    ended_one_.notify_all();
  }

 private:
  virtual void Transact(std::span<const Upsert> upserts) = 0;

  std::mutex mutex_;
  std::condition_variable ended_one_;
  std::vector<Upsert> waiting_;
  uint64_t begun_ = 0;
  uint64_t ended_ = 0;
};

}  // namespace epochal::bench
