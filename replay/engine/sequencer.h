#pragma once

#include <atomic>
#include <memory>

#include <absl/status/statusor.h>

#include "base/fair_lock.h"
#include "journal/journal.h"
#include "replay/checkpoint/image_policy.h"

namespace epochal::replay {

// Gives applied operations their indexes, and on a writer queues them in the journal in that order.
// An operation comes here with its parts still locked, so two that share a part get their indexes
// in the order in which they were applied. All others commute.
class Sequencer {
 public:
  struct Start {
    journal::Position position;  // Of the image that was opened.
    uint64_t index = 0;
    uint64_t work = 0;
    int level = 1;
  };

  // Starts as a follower's.
  Sequencer(const Start& start, uint64_t max_queued_bytes, ImagePolicy& images,
            journal::StopSignal& stop);

  // These take no lock.
  uint64_t index() const { return index_.load(std::memory_order_acquire); }
  uint64_t work() const { return work_; }  // See state::Apply. Since the image that was opened.
  int level() const { return level_; }     // The store has had it since an index up to index().
  // Null on a follower. Once it is set it does not change.
  journal::Appender* journal() const { return leading_ ? journal_.get() : nullptr; }

  // On a writer, this comes before an operation is applied, since that cannot be taken back, and
  // before any part is locked, since it may wait for the disk. See Appender::Reserve.
  absl::Status Reserve(uint64_t space, journal::Room& room);
  uint64_t queue_left() const;  // How much more may be queued before Reserve waits.

  // Whoever holds this decides which operations come next. It is held for a moment, except by a
  // commit with `if_index` and by a checkpoint that starts a log file.
  FairLock& order() ABSL_LOCK_RETURNED(order_) { return order_; }

  // Gives out the next indexes. On a follower the journal has the operations already.
  void Append(journal::Run& run, journal::Room& room, uint64_t work)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(order_) {
    journal_->Append(index() + 1, run, room);
    Advance(run.size(), work);
  }
  void Advance(uint64_t operations, uint64_t work) ABSL_EXCLUSIVE_LOCKS_REQUIRED(order_) {
    work_.store(work_ + work, std::memory_order_relaxed);
    index_.store(index() + operations, std::memory_order_release);
  }
  void SetLevel(int level) ABSL_EXCLUSIVE_LOCKS_REQUIRED(order_);

  // Held while a follower is in the middle of a frame, and while a cut is taken.
  Mutex& place_mutex() ABSL_LOCK_RETURNED(place_mutex_) { return place_mutex_; }

  // Becomes the writer of `journal`, which ends at index().
  void Lead(std::unique_ptr<journal::Appender> journal) ABSL_EXCLUSIVE_LOCKS_REQUIRED(place_mutex_);

  // Where the journal stands at index(), for an image. A writer first makes everything durable and
  // starts a log file, so that a restart reads, and a trim keeps, nothing before it.
  absl::StatusOr<journal::Position> PlaceForImage()
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(place_mutex_, order_);

  // On a follower: the end of the last frame that was applied.
  journal::Position followed() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(place_mutex_) {
    return followed_;
  }
  void SetFollowed(journal::Position position) ABSL_EXCLUSIVE_LOCKS_REQUIRED(place_mutex_);

  // Stops the store with `refusal` between two operations, and closes the journal. Returns the
  // error of an earlier stop, or else of the journal.
  absl::Status Close(absl::Status refusal);

  // Returns once index() is at least `index`, the store has stopped, or the deadline is past.
  void AwaitIndex(uint64_t index, CondVar::Deadline deadline);
  void WakeWaiters();  // Makes them look again. To be called after some operations.

 private:
  // What every commit writes comes first, so that it shares one cache line.
  alignas(64) std::atomic<uint64_t> index_;
  std::atomic<uint64_t> work_;
  FairLock order_;

  std::atomic<int> level_;
  const uint64_t max_queued_bytes_;
  ImagePolicy& images_;
  journal::StopSignal& stop_;
  std::unique_ptr<journal::Appender> journal_;  // Set once, before leading_.
  std::atomic<bool> leading_ = false;

  Mutex place_mutex_;
  journal::Position followed_ ABSL_GUARDED_BY(place_mutex_);

  FairLock room_lock_;  // Held while the journal makes room, starts a file or closes.

  // A lock of its own, because the store may be stopped under any other.
  Mutex waiters_mutex_;
  CondVar waiters_;
};

}  // namespace epochal::replay
