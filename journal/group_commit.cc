#include "journal/group_commit.h"

#include <utility>

#include <fmt/core.h>

namespace epochal::journal {

GroupCommit::GroupCommit(uint64_t last_index, WriteFrame write)
    : write_(std::move(write)),
      durable_(last_index),
      attempted_(last_index),
      appended_(last_index) {}

uint64_t GroupCommit::Append(std::string_view record) {
  const std::lock_guard lock(mutex_);
  filling_.Add(record);
  return ++appended_;
}

absl::Status GroupCommit::WaitDurable(uint64_t index) {
  std::unique_lock lock(mutex_);
  while (durable_ < index && failure_.empty()) {
    if (has_leader_) {
      frame_done_.wait(lock);
    } else {
      Lead(lock);
    }
  }
  if (durable_ >= index) return absl::OkStatus();
  if (index > attempted_) return Stopped();
  return absl::UnknownError(fmt::format(
      "{}. The operation may or may not be stored: reopen the store and see whether its index has "
      "reached {}",
      failure_, index));
}

void GroupCommit::Lead(std::unique_lock<std::mutex>& lock) {
  has_leader_ = true;
  std::swap(filling_, in_flight_);
  in_flight_bytes_ = in_flight_.frame_bytes();
  attempted_ = appended_;

  lock.unlock();
  const absl::Status written = write_(in_flight_);
  in_flight_.Clear();
  lock.lock();

  if (written.ok()) {
    durable_ = attempted_;
  } else {
    failure_ = std::string(written.message());
  }
  in_flight_bytes_ = 0;
  has_leader_ = false;
  frame_done_.notify_all();
}

absl::Status GroupCommit::Drain() {
  std::unique_lock lock(mutex_);
  const uint64_t last = appended_;
  lock.unlock();
  if (WaitDurable(last).ok()) return absl::OkStatus();
  lock.lock();
  return Stopped();
}

absl::StatusOr<uint64_t> GroupCommit::Backlog() {
  const std::lock_guard lock(mutex_);
  if (!failure_.empty()) return Stopped();
  return in_flight_bytes_ + filling_.frame_bytes();
}

absl::Status GroupCommit::Stopped() const {
  return absl::UnavailableError(
      fmt::format("the store has stopped after a failed write ({}); reopen it", failure_));
}

}  // namespace epochal::journal
