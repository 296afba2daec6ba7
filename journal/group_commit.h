// Lets concurrent commits share one sync.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <list>
#include <string_view>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include "base/latency_meter.h"
#include "base/mutex.h"
#include "journal/run.h"
#include "journal/stop_signal.h"

namespace epochal::journal {

// Space that is promised to its holder's next records. What they leave of it is given back when it
// is destroyed, which must be before its journal is.
class Room {
 public:
  Room() = default;
  Room(const Room&) = delete;
  Room& operator=(const Room&) = delete;
  ~Room() {
    if (bytes_ > 0) *promised_ -= bytes_;
  }

  uint64_t bytes() const { return bytes_; }

 private:
  friend class GroupCommit;

  std::atomic<uint64_t>* promised_ = nullptr;
  uint64_t bytes_ = 0;
};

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

  // Enlarges `room` to `space`.
  void Promise(uint64_t space, Room& room);

  // Queues the records that follow the last one, and checks that `first_index` says so. The space
  // that they take comes out of `room`. If it throws, none is queued. It never waits for I/O.
  void Append(uint64_t first_index, Run& run, Room& room);

  // Returns once the records up to `index` are durable. Otherwise the code is kUnknown if the
  // record at `index` may have reached the disk, and the error is that of the stop if it cannot.
  absl::Status WaitDurable(uint64_t index) { return Wait(index, /*committer=*/true); }

  // The same for a caller who added none of them, by default for all so far. It does not linger,
  // and fails only with the error of the stop.
  absl::Status Drain(uint64_t index = UINT64_MAX) { return Wait(index, /*committer=*/false); }

  // Calls `work` while no frame is being written. Records may be queued meanwhile.
  absl::Status BetweenFrames(absl::FunctionRef<absl::Status()> work);

  // These take no lock.
  uint64_t durable_index() const { return durable_; }
  uint64_t backlog() const { return backlog_; }    // The space of the records that are not durable.
  uint64_t promised() const { return promised_; }  // That, and all rooms.
  Latency frame_latency() const { return frame_latency_.Read(); }

 private:
  using Clock = std::chrono::steady_clock;

  absl::Status Wait(uint64_t index, bool committer);

  void WriteNextFrame(MutexLock& lock) ABSL_UNLOCK_FUNCTION(mutex_);
  void CloseFrame() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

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

  // What every Append writes is together, since each of its cache lines moves between cores.
  alignas(64) Mutex mutex_;                    // Never held during I/O.
  uint64_t appended_ ABSL_GUARDED_BY(mutex_);  // The last index.
  FrameBuilder filling_ ABSL_GUARDED_BY(mutex_);

  std::array<CondVar, 2> changed_;               // For those who wait for an even or an odd frame.
  uint64_t frames_ ABSL_GUARDED_BY(mutex_) = 0;  // How many were begun.
  std::list<FrameBuilder> closed_ ABSL_GUARDED_BY(mutex_);  // They come before `filling_`.
  bool has_leader_ ABSL_GUARDED_BY(mutex_) = false;
  bool pause_wanted_ ABSL_GUARDED_BY(mutex_) = false;  // By BetweenFrames, which is next to lead.

  // For lingering: the committers who wait for `filling_`, and how many are likely to come.
  uint64_t waiting_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t expected_ ABSL_GUARDED_BY(mutex_) = 0;
  Clock::time_point linger_until_ ABSL_GUARDED_BY(mutex_);
  bool has_timekeeper_ ABSL_GUARDED_BY(mutex_) = false;

  // The last index that a write was begun for: durable_ <= attempted_ <= appended_.
  uint64_t attempted_ ABSL_GUARDED_BY(mutex_);

  // The failure of a write that may have stored its frame all the same.
  absl::Status doubt_ ABSL_GUARDED_BY(mutex_);

  // Apart from what every Append writes. The first two are written under mutex_.
  alignas(64) std::atomic<uint64_t> durable_;
  std::atomic<uint64_t> backlog_ = 0;
  std::atomic<uint64_t> promised_ = 0;
  LatencyMeter frame_latency_;
};

}  // namespace epochal::journal
