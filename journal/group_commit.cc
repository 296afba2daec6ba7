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
      appended_(last_index),
      attempted_(last_index),
      durable_(last_index) {}

void GroupCommit::Promise(uint64_t space, Room& room) {
  room.promised_ = &promised_;
  promised_ += space - std::exchange(room.bytes_, space);
}

void GroupCommit::Append(uint64_t first_index, Run& run, Room& room) {
  const MutexLock lock(mutex_);
  EPOCHAL_CHECK(first_index == appended_ + 1 && run.space() <= room.bytes_);
  uint64_t growth = 0;
  if (!run.frames_.empty() || filling_.frame_bytes() >= kFullFrameBytes) CloseFrame();
  if (run.frames_.empty()) {
    const uint64_t before = filling_.frame_bytes();
    filling_.MakeRoom(run.entry_bytes_);
    for (const std::string_view record : run.records_) filling_.Add(record, run.head_);
    growth = filling_.frame_bytes() - before;
  } else {
    for (const FrameBuilder& frame : run.frames_) growth += frame.frame_bytes();
    closed_.splice(closed_.end(), run.frames_);
  }
  appended_ += run.size();
  if (growth == 0) return;
  room.bytes_ -= growth;
  backlog_ += growth;
}

void GroupCommit::CloseFrame() {
  if (filling_.records() > 0) std::swap(closed_.emplace_back(), filling_);
}

absl::Status GroupCommit::Wait(uint64_t index, bool committer) {
  if (!committer && !stop_.takes_frames()) return stop_.status();
  if (index <= durable_) return absl::OkStatus();
  MutexLock lock(mutex_);
  if (!committer) index = std::min(index, appended_);
  EPOCHAL_CHECK(index <= appended_);
  if (committer && index > attempted_) ++waiting_;
  while (AwaitTurn(index, committer)) {
    WriteNextFrame(lock);
    if (index <= durable_) return absl::OkStatus();
    lock.Lock();
  }
  return OutcomeOf(index, committer);
}

// Returns without the lock, so that those whom it wakes need not wait for that.
void GroupCommit::WriteNextFrame(MutexLock& lock) ABSL_NO_THREAD_SAFETY_ANALYSIS {
  has_leader_ = true;
  has_timekeeper_ = false;
  FrameBuilder spare;
  if (closed_.empty()) {
    std::swap(filling_, in_flight_);
  } else {
    spare = std::exchange(in_flight_, std::move(closed_.front()));
    closed_.pop_front();
  }
  const uint64_t bytes = in_flight_.frame_bytes();
  const uint64_t last_index = attempted_ += in_flight_.records();
  const uint64_t frame = ++frames_;
  const uint64_t served = std::exchange(waiting_, 0);

  lock.Unlock();
  const Clock::time_point start = Clock::now();
  const absl::Status written = ThreadStep([&] { return write_(in_flight_, last_index); });
  const Clock::time_point end = Clock::now();
  frame_latency_.Add(end - start);
  in_flight_.Clear();
  lock.Lock();

  has_leader_ = false;
  if (written.ok()) {
    durable_ = last_index;
    backlog_ -= bytes;
    promised_ -= bytes;
    expected_ = served + waiting_;
    linger_until_ = end + std::min<Clock::duration>(end - start, max_linger_);
  } else {
    if (!absl::IsAborted(written)) doubt_ = written;
    stop_.StopFrames(written).IgnoreError();
  }
  const bool wake_all = !written.ok() || pause_wanted_;
  lock.Unlock();
  if (wake_all) return WakeAll();
  changed_[(frame + 1) % 2].NotifyOne();  // To lead the next frame.
  changed_[frame % 2].NotifyAll();
}

absl::Status GroupCommit::BetweenFrames(absl::FunctionRef<absl::Status()> work) {
  MutexLock lock(mutex_);
  pause_wanted_ = true;
  while (has_leader_) changed_[0].Wait(mutex_);
  lock.Unlock();
  absl::Status done = stop_.takes_frames() ? ThreadStep(work) : stop_.status();
  lock.Lock();
  pause_wanted_ = false;
  has_timekeeper_ = false;
  WakeAll();
  return done;
}

bool GroupCommit::AwaitTurn(uint64_t index, bool committer) {
  while (durable_ < index) {
    CondVar& changed = changed_[(index > attempted_ ? frames_ + 1 : frames_) % 2];
    if (has_leader_ || pause_wanted_) {
      changed.Wait(mutex_);
    } else if (!stop_.takes_frames()) {
      WakeAll();  // The others count on this thread to lead.
      return false;
    } else if (committer && closed_.empty() && waiting_ < expected_ &&
               Clock::now() < linger_until_) {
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

}  // namespace epochal::journal
