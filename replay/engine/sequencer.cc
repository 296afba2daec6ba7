#include "replay/engine/sequencer.h"

#include "base/boundaries.h"
#include "base/invariant.h"

namespace epochal::replay {

Sequencer::Sequencer(const Start& start, uint64_t max_queued_bytes, ImagePolicy& images,
                     journal::StopSignal& stop)
    : index_(start.index),
      work_(start.work),
      level_(start.level),
      max_queued_bytes_(max_queued_bytes),
      images_(images),
      stop_(stop),
      followed_(start.position) {
  stop_.OnStop([this] { WakeWaiters(); });
}

absl::Status Sequencer::Reserve(uint64_t space, journal::Room& room) {
  return stop_.StopIfBroken(OperationStep([&]() -> absl::Status {
    // Waiting for the next index writes the oldest frame, or waits for whoever does.
    while (stop_.running() && journal_->backlog() > max_queued_bytes_) {
      RETURN_IF_ERROR(journal_->Drain(journal_->durable_index() + 1));
    }
    while (room.bytes() < space) {
      const FairLockGuard lock(room_lock_);
      if (!stop_.running()) return stop_.status();
      RETURN_IF_ERROR(AsIo(images_.WithRoom([&] { return journal_->Reserve(space, room); })));
    }
    return absl::OkStatus();
  }));
}

uint64_t Sequencer::queue_left() const {
  return max_queued_bytes_ - std::min(journal_->backlog(), max_queued_bytes_);
}

void Sequencer::SetLevel(int level) {
  if (level != level_) level_ = level;
}

void Sequencer::Lead(std::unique_ptr<journal::Appender> journal) {
  EPOCHAL_CHECK(!leading_);
  journal_ = std::move(journal);
  leading_ = true;
}

absl::StatusOr<journal::Position> Sequencer::PlaceForImage() {
  const FairLockGuard lock(room_lock_);
  RETURN_IF_ERROR(stop_.status());
  journal::Position position = followed_;
  const auto rotate = [&]() -> absl::Status {
    ASSIGN_OR_RETURN(position, journal_->Rotate());
    return absl::OkStatus();
  };
  if (leading_) RETURN_IF_ERROR(AsIo(images_.WithRoom(rotate)));
  EPOCHAL_CHECK(position.index == index());
  return position;
}

void Sequencer::SetFollowed(journal::Position position) {
  EPOCHAL_CHECK(!leading_ && position.index == index());
  followed_ = position;
}

absl::Status Sequencer::Close(absl::Status refusal) {
  const MutexLock no_frame(place_mutex_);
  const FairLockGuard no_commit(order_);
  const FairLockGuard no_growth(room_lock_);
  absl::Status status = stop_.Close(std::move(refusal));
  if (leading_) status.Update(AsIo(journal_->Close()));
  return status;
}

void Sequencer::AwaitIndex(uint64_t index, CondVar::Deadline deadline) {
  const MutexLock lock(waiters_mutex_);
  while (this->index() < index && stop_.running() && waiters_.Wait(waiters_mutex_, deadline)) {
  }
}

void Sequencer::WakeWaiters() {
  const MutexLock lock(waiters_mutex_);
  waiters_.NotifyAll();
}

}  // namespace epochal::replay
