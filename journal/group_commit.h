// Lets concurrent commits share one sync.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string_view>

#include <absl/status/statusor.h>

#include "base/mutex.h"
#include "journal/format.h"
#include "journal/stop_signal.h"

namespace epochal::journal {

// Records queue up in a frame. Whichever thread waits first for one of them writes the frame for
// all, while the next fills. Only one frame is ever in flight, so only the last can be torn.
//
// Threads that commit in a loop would settle into two groups that take turns, each with half a
// frame. So after a frame that several shared, the next lingers until as many are waiting again,
// but no longer than that frame took. A thread that is alone never lingers.
class GroupCommit {
 public:
  // Makes a frame durable, whose last record has this index. Called by one thread at a time, and
  // never again after a failure. The error is kAborted if the frame is known not to be stored.
  using WriteFrame = std::function<absl::Status(FrameBuilder& frame, uint64_t last_index)>;

  // A failed write raises `stop`, and no frame is begun once `stop` takes no more.
  GroupCommit(uint64_t last_index, WriteFrame write, std::chrono::microseconds max_linger,
              StopSignal& stop);

  // Queues the record that follows the last one, and checks that `index` says so.
  void Append(uint64_t index, std::string_view record);

  // Returns once the records up to `index` are durable. Otherwise the code is kUnknown if the
  // record at `index` may have reached the disk, and the error is that of the stop if it cannot.
  absl::Status WaitDurable(uint64_t index) { return Wait(index, /*committer=*/true); }

  // The same for a caller who added none of them, by default for all so far. It does not linger,
  // and fails only with the error of the stop.
  absl::Status Drain(uint64_t index = UINT64_MAX) { return Wait(index, /*committer=*/false); }

  // The space that the records which are not durable yet will take, or the error of the stop.
  absl::StatusOr<uint64_t> Backlog();

 private:
  using Clock = std::chrono::steady_clock;

  absl::Status Wait(uint64_t index, bool committer);

  // Returns true if the caller is to write the next frame. Returns false once the record at `index`
  // is durable, or never will be.
  bool AwaitTurn(uint64_t index, bool committer) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Linger(CondVar& changed) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status OutcomeOf(uint64_t index, bool committer) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void WakeAll();

  const WriteFrame write_;
  const std::chrono::microseconds max_linger_;
  StopSignal& stop_;

  FrameBuilder in_flight_;  // Belongs to the leader, the one thread that is writing a frame.

  Mutex mutex_;                                  // Never held during I/O.
  std::array<CondVar, 2> changed_;               // For those who wait for an even or an odd frame.
  uint64_t frames_ ABSL_GUARDED_BY(mutex_) = 0;  // How many were begun.
  FrameBuilder filling_ ABSL_GUARDED_BY(mutex_);
  uint64_t in_flight_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  bool has_leader_ ABSL_GUARDED_BY(mutex_) = false;

  // For lingering: the committers who wait for `filling_`, and how many are likely to come.
  uint64_t waiting_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t expected_ ABSL_GUARDED_BY(mutex_) = 0;
  Clock::time_point linger_until_ ABSL_GUARDED_BY(mutex_);
  bool has_timekeeper_ ABSL_GUARDED_BY(mutex_) = false;

  // The last index of each kind: durable_ <= attempted_ <= appended_.
  uint64_t durable_ ABSL_GUARDED_BY(mutex_);
  uint64_t attempted_ ABSL_GUARDED_BY(mutex_);
  uint64_t appended_ ABSL_GUARDED_BY(mutex_);

  // The failure of a write that may have stored its frame all the same.
  absl::Status doubt_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace epochal::journal
