#pragma once

#include <atomic>
#include <memory>

#include <absl/status/statusor.h>

#include "base/mutex.h"
#include "journal/journal.h"
#include "replay/checkpoint/image_policy.h"
#include "replay/engine/guarded_state.h"
#include "replay/engine/observer.h"

namespace epochal::replay {

// Keeps the state and the journal at the same index. Whoever holds its lock decides which operation
// comes next: a committer on a writer, and the thread that reads etcd on a follower.
class Sequencer {
 public:
  // Starts as a follower's, with the state at `start`.
  Sequencer(GuardedState& state, journal::Position start, const Observers& observers,
            ImagePolicy& images, journal::StopSignal& stop)
      : state_(state), observers_(observers), images_(images), stop_(stop), followed_(start) {}

  // Held while the journal makes room or starts a file, but not while a commit waits for its sync.
  Mutex& mutex() ABSL_LOCK_RETURNED(mutex_) { return mutex_; }

  // Null on a follower. Once it is set it does not change, so this takes no lock.
  journal::Appender* journal() const { return leading_ ? journal_.get() : nullptr; }

  // Becomes the writer of `journal`, which ends at the state's index.
  void Lead(std::unique_ptr<journal::Appender> journal) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  // On a writer, this comes before Apply, since an operation that is applied cannot be taken back.
  // `space` is as for Appender::Reserve.
  absl::Status Reserve(uint64_t space) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  // Applies an operation at the next index, or refuses it. If it is accepted, tells the observers,
  // and on a writer queues it in the journal.
  absl::StatusOr<Result> Apply(const state::Prepared& operation)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  // Where the journal stands at the state's index, for an image. A writer first makes everything
  // durable and starts a log file, so that a restart reads, and a trim keeps, nothing before it.
  absl::StatusOr<journal::Position> PlaceForImage() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  // On a follower: the end of the last frame that was applied.
  journal::Position followed() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return followed_; }
  void SetFollowed(journal::Position position) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

 private:
  GuardedState& state_;
  const Observers& observers_;
  ImagePolicy& images_;
  journal::StopSignal& stop_;

  Mutex mutex_;
  journal::Position followed_ ABSL_GUARDED_BY(mutex_);
  std::unique_ptr<journal::Appender> journal_;  // Set once, before leading_.
  std::atomic<bool> leading_ = false;
};

}  // namespace epochal::replay
