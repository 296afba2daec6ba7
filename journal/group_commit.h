// Lets concurrent commits share one sync.
#pragma once

#include <array>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string_view>

#include <absl/status/status.h>

#include "journal/format.h"

namespace epochal::journal {

// Records queue up in a frame. Whichever thread waits first for one of them writes the frame for
// all, while the next fills. Only one frame is ever in flight, so only the last can be torn.
//
// Threads that commit in a loop would settle into two groups that take turns, each with half a
// frame. So after a frame that several shared, the next lingers until as many are waiting again,
// but no longer than that frame took. A thread that is alone never lingers.
class GroupCommit {
 public:
  // Makes a frame durable. Called by one thread at a time, and never again after a failure.
  // That is kAborted if the frame is known not to have been written.
  using WriteFrame = std::function<absl::Status(FrameBuilder&)>;

  GroupCommit(uint64_t last_index, WriteFrame write, std::chrono::microseconds max_linger);

  // Queues a record and returns its index.
  uint64_t Append(std::string_view record);

  // Returns once the records up to `index` are durable. Otherwise the code is kUnknown if the
  // record at `index` may have reached the disk, and kUnavailable if it cannot have.
  absl::Status WaitDurable(uint64_t index);

  // The same for a caller who added none of them, by default for all so far. It does not linger,
  // and fails only with Reason::kStopped.
  absl::Status Drain(uint64_t index = UINT64_MAX);

  // The space that the records which are not durable yet will take, or Reason::kStopped.
  absl::StatusOr<uint64_t> Backlog();

  // Writes no more frames, as after a failed write. Returns the error that callers get from now on.
  absl::Status Stop(const absl::Status& why);

 private:
  using Clock = std::chrono::steady_clock;

  // These two return whether the records are durable. If not, the lock is still held.
  bool Wait(std::unique_lock<std::mutex>& lock, uint64_t index, bool committer);
  bool Lead(std::unique_lock<std::mutex>& lock);
  void Linger(std::unique_lock<std::mutex>& lock, std::condition_variable& changed);
  absl::Status Stopped() const;

  const WriteFrame write_;
  const std::chrono::microseconds max_linger_;

  std::mutex mutex_;
  uint64_t frames_ = 0;                             // How many were begun.
  std::array<std::condition_variable, 2> changed_;  // For those who wait for an even or odd frame.
  FrameBuilder filling_;
  FrameBuilder in_flight_;  // The leader's alone.
  uint64_t in_flight_bytes_ = 0;
  bool has_leader_ = false;
  uint64_t waiting_ = 0;  // Committers, for the frame that is filling.
  uint64_t expected_ = 0;
  Clock::time_point linger_until_;
  bool has_timekeeper_ = false;

  // durable_ <= attempted_ <= appended_
  uint64_t durable_;
  uint64_t attempted_;
  uint64_t appended_;
  absl::Status failure_;  // What stopped it.
};

}  // namespace epochal::journal
