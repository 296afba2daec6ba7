#include "journal/group_commit.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/errors.h"

namespace epochal::journal {

GroupCommit::GroupCommit(uint64_t last_index, WriteFrame write,
                         std::chrono::microseconds max_linger)
    : write_(std::move(write)),
      max_linger_(max_linger),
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
  if (Wait(lock, index, /*committer=*/true)) return absl::OkStatus();
  if (index > attempted_ || absl::IsAborted(failure_)) return Stopped();
  return absl::UnknownError(fmt::format(
      "{}. The operation may or may not be stored: reopen the store, and see in `epochal log` "
      "whether it is at index {}",
      std::string(failure_.message()), index));
}

absl::Status GroupCommit::Drain(uint64_t index) {
  std::unique_lock lock(mutex_);
  if (!failure_.ok()) return Stopped();
  return Wait(lock, std::min(index, appended_), /*committer=*/false) ? absl::OkStatus() : Stopped();
}

bool GroupCommit::Wait(std::unique_lock<std::mutex>& lock, uint64_t index, bool committer) {
  if (index <= durable_) return true;
  const uint64_t frame = index > attempted_ ? frames_ + 1 : frames_;
  std::condition_variable& changed = changed_[frame % 2];
  if (committer && frame > frames_) ++waiting_;
  while (durable_ < index && failure_.ok()) {
    if (has_leader_) {
      changed.wait(lock);
    } else if (committer && waiting_ < expected_ && Clock::now() < linger_until_) {
      Linger(lock, changed);
    } else {
      return Lead(lock);
    }
  }
  return durable_ >= index;
}

// The last thread to arrive leads. One of the others keeps the time, in case it never comes.
void GroupCommit::Linger(std::unique_lock<std::mutex>& lock, std::condition_variable& changed) {
  if (std::exchange(has_timekeeper_, true)) return changed.wait(lock);
  const Clock::time_point until = linger_until_;
  changed.wait_until(lock, until, [this, frames = frames_] { return frames_ != frames; });
}

bool GroupCommit::Lead(std::unique_lock<std::mutex>& lock) {
  has_leader_ = true;
  has_timekeeper_ = false;
  std::swap(filling_, in_flight_);
  in_flight_bytes_ = in_flight_.frame_bytes();
  attempted_ = appended_;
  const uint64_t frame = ++frames_;
  const uint64_t served = std::exchange(waiting_, 0);

  lock.unlock();
  const Clock::time_point start = Clock::now();
  absl::Status written = OutOfMemory();
  try {
    written = write_(in_flight_);
  } catch (const std::exception&) {
    // Only an allocation throws here. The other committers must not be left waiting.
  }
  const Clock::time_point end = Clock::now();
  in_flight_.Clear();
  lock.lock();

  in_flight_bytes_ = 0;
  has_leader_ = false;
  if (!written.ok()) {
    failure_.Update(written);
    for (std::condition_variable& changed : changed_) changed.notify_all();
    return false;
  }
  durable_ = attempted_;
  expected_ = served + waiting_;
  linger_until_ = end + std::min<Clock::duration>(end - start, max_linger_);
  lock.unlock();
  changed_[(frame + 1) % 2].notify_one();
  changed_[frame % 2].notify_all();
  return true;
}

absl::StatusOr<uint64_t> GroupCommit::Backlog() {
  const std::lock_guard lock(mutex_);
  if (!failure_.ok()) return Stopped();
  return in_flight_bytes_ + filling_.frame_bytes();
}

absl::Status GroupCommit::Stop(const absl::Status& why) {
  const std::lock_guard lock(mutex_);
  failure_.Update(why);
  for (std::condition_variable& changed : changed_) changed.notify_all();
  return Stopped();
}

absl::Status GroupCommit::Stopped() const {
  return MakeError(Reason::kStopped, StoppedMessage(failure_));
}

}  // namespace epochal::journal
