#include "journal/group_commit.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/boundaries.h"
#include "base/invariant.h"

namespace epochal::journal {

GroupCommit::GroupCommit(uint64_t last_index, WriteFrame write,
                         std::chrono::microseconds max_linger, StopSignal& stop)
    : write_(std::move(write)),
      max_linger_(max_linger),
      stop_(stop),
      durable_(last_index),
      attempted_(last_index),
      appended_(last_index) {}

void GroupCommit::Append(uint64_t index, std::string_view record) {
  const MutexLock lock(mutex_);
  EPOCHAL_CHECK(index == appended_ + 1);
  filling_.Add(record);
  appended_ = index;
}

absl::Status GroupCommit::Wait(uint64_t index, bool committer) {
  MutexLock lock(mutex_);
  if (!committer) {
    if (!stop_.takes_frames()) return stop_.status();
    index = std::min(index, appended_);
  }
  EPOCHAL_CHECK(index <= appended_);
  if (!AwaitTurn(index, committer)) return OutcomeOf(index, committer);

  has_leader_ = true;
  has_timekeeper_ = false;
  std::swap(filling_, in_flight_);
  in_flight_bytes_ = in_flight_.frame_bytes();
  const uint64_t last_index = attempted_ = appended_;
  const uint64_t frame = ++frames_;
  const uint64_t served = std::exchange(waiting_, 0);

  lock.Unlock();
  const Clock::time_point start = Clock::now();
  const absl::Status written = ThreadStep([&] { return write_(in_flight_, last_index); });
  const Clock::time_point end = Clock::now();
  in_flight_.Clear();
  lock.Lock();

  in_flight_bytes_ = 0;
  has_leader_ = false;
  if (!written.ok()) {
    if (!absl::IsAborted(written)) doubt_ = written;
    stop_.StopFrames(written).IgnoreError();
    WakeAll();
    return OutcomeOf(index, committer);
  }
  durable_ = last_index;
  expected_ = served + waiting_;
  linger_until_ = end + std::min<Clock::duration>(end - start, max_linger_);
  lock.Unlock();
  changed_[(frame + 1) % 2].NotifyOne();  // To lead the next frame.
  changed_[frame % 2].NotifyAll();
  return absl::OkStatus();
}

bool GroupCommit::AwaitTurn(uint64_t index, bool committer) {
  const uint64_t frame = index > attempted_ ? frames_ + 1 : frames_;
  CondVar& changed = changed_[frame % 2];
  if (committer && frame > frames_) ++waiting_;
  while (durable_ < index) {
    if (has_leader_) {
      changed.Wait(mutex_);
    } else if (!stop_.takes_frames()) {
      WakeAll();  // The others count on this thread to lead.
      return false;
    } else if (committer && waiting_ < expected_ && Clock::now() < linger_until_) {
      Linger(changed);
    } else {
      return true;
    }
  }
  return false;
}

// The last thread to arrive leads. One of the others keeps the time, in case that one never comes.
void GroupCommit::Linger(CondVar& changed) {
  if (std::exchange(has_timekeeper_, true)) {
    changed.Wait(mutex_);
    return;
  }
  const Clock::time_point until = linger_until_;
  for (const uint64_t frames = frames_; frames_ == frames && changed.Wait(mutex_, until);) {
  }
}

absl::Status GroupCommit::OutcomeOf(uint64_t index, bool committer) const try {
  if (index <= durable_) return absl::OkStatus();
  if (!committer || index > attempted_ || doubt_.ok()) return stop_.status();
  return absl::UnknownError(fmt::format(
      "{}. The operation may or may not be stored: reopen the store, and see in `epochal log` "
      "whether it is at index {}",
      MessageOf(doubt_), index));
} catch (const std::bad_alloc&) {
  return absl::UnknownError("");  // Any other error would say that nothing was stored.
}

void GroupCommit::WakeAll() {
  for (CondVar& changed : changed_) changed.NotifyAll();
}

absl::StatusOr<uint64_t> GroupCommit::Backlog() {
  const MutexLock lock(mutex_);
  if (!stop_.takes_frames()) return stop_.status();
  return in_flight_bytes_ + filling_.frame_bytes();
}

}  // namespace epochal::journal
