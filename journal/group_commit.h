// Lets concurrent commits share one sync.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>

#include <absl/status/status.h>

#include "journal/format.h"

namespace epochal::journal {

// Records queue up in a frame. Whichever thread waits first for one of them writes the frame for
// all, while the next fills. Only one frame is ever in flight, so only the last can be torn.
class GroupCommit {
 public:
  // Makes a frame durable. Called by one thread at a time, and never again after a failure.
  using WriteFrame = std::function<absl::Status(FrameBuilder&)>;

  GroupCommit(uint64_t last_index, WriteFrame write);

  // Queues a record and returns its index.
  uint64_t Append(std::string_view record);

  // Returns once the records up to `index` are durable. Otherwise the code is kUnknown if the
  // record at `index` may have reached the disk, and kUnavailable if it cannot have.
  absl::Status WaitDurable(uint64_t index);

  // WaitDurable for all records queued so far, which fails only with kUnavailable.
  absl::Status Drain();

  // The space that the records which are not durable yet will take, or kUnavailable if a write
  // has failed.
  absl::StatusOr<uint64_t> Backlog();

 private:
  void Lead(std::unique_lock<std::mutex>& lock);
  absl::Status Stopped() const;

  const WriteFrame write_;

  std::mutex mutex_;
  std::condition_variable frame_done_;
  FrameBuilder filling_;
  FrameBuilder in_flight_;  // The leader's alone.
  uint64_t in_flight_bytes_ = 0;
  bool has_leader_ = false;
  // durable_ <= attempted_ <= appended_
  uint64_t durable_;
  uint64_t attempted_;
  uint64_t appended_;
  std::string failure_;  // Empty until a write fails.
};

}  // namespace epochal::journal
