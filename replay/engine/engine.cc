#include "replay/engine/engine.h"

#include "replay/log.h"

namespace epochal::replay {

absl::Status Engine::Lead(std::unique_ptr<journal::Appender> journal,
                          std::chrono::milliseconds period) {
  ASSIGN_OR_RETURN(const int level, Get(&state::State::level));
  if (const auto advice = state::UpgradeAdvice(level)) Log(logger(), Severity::kWarning, *advice);
  const MutexLock not_closing(close_mutex_);
  RETURN_IF_ERROR(stop_->status());
  // The threads come first, since starting one can fail. They do nothing until there is a journal.
  checkpointer_.Start();
  timer_ = timers_.Every(period, [this] { Tick(); });
  const MutexLock no_operation(sequencer_.mutex());
  sequencer_.Lead(std::move(journal));
  return absl::OkStatus();
}

// The lease on etcd is renewed from here, so this takes no lock that is held during a commit.
void Engine::Tick() {
  if (!leading()) return;
  background_.Report(Background::Task::kRecordProgress,
                     stop_->StopIfBroken(ThreadStep([this] { return AsIo(RecordProgress()); })));
  // A failed checkpoint is tried again even if nothing more is committed.
  if (!background_.FailureOf(Background::Task::kCheckpoint).ok()) checkpointer_.WakeIfDue();
}

absl::Status Engine::RecordProgress() {
  absl::Status locked = CheckLock();
  RETURN_IF_ERROR(sequencer_.journal()->RecordProgress());
  return locked;
}

// Across NFS, another machine can open the store as soon as the lock's file is gone.
absl::Status Engine::CheckLock() {
  const absl::Status locked = held_.CheckInPlace();
  return ReasonOf(locked) == Reason::kStopped ? stop_->StopWrites(locked) : locked;
}

absl::StatusOr<uint64_t> Engine::AwaitIndex(uint64_t index, CondVar::Deadline deadline) {
  RETURN_IF_ERROR(Get(&state::State::index).status());  // A writer without its lease says so now.
  state_.AwaitIndex(index, deadline);
  return Get(&state::State::index);
}

absl::Status Engine::Health() {
  RETURN_IF_ERROR(stop_->status());
  if (leading()) RETURN_IF_ERROR(sequencer_.journal()->CheckLease());
  return background_.AnyFailure();
}

absl::Status Engine::Close() {
  const MutexLock closing(close_mutex_);
  if (closed_) return absl::OkStatus();
  absl::Status refusal = Fail(Error::kRefused, "{} is closed", directory_);
  if (leading())
    CheckLock().IgnoreError();  // Closing writes, and the last tick may be a second old.
  absl::Status status = stop_->status();
  for (const auto& observer : observers_) status.Update(observer->BeforeClose(*this));
  if (following_) following_->StopSaving();
  checkpointer_.Stop();
  timer_.reset();

  const MutexLock no_checkpoint(checkpointer_.mutex());
  const MutexLock no_commit(sequencer_.mutex());
  closed_ = true;
  status.Update(stop_->Close(std::move(refusal)));
  const HeldDirectory released = std::move(held_);
  if (leading()) status.Update(AsIo(sequencer_.journal()->Close()));
  status.Update(background_.FailureOf(Background::Task::kCheckpoint));
  return status;
}

void Engine::CloseAndLog() noexcept {
  const absl::Status closed = PublicCall([this] { return Close(); });
  // A follower has nothing to lose, and has logged its stop already.
  if (closed.ok() || !leading()) return;
  Log(options_.logger, Severity::kError, MessageOf(At("closing the store failed", closed)));
}

}  // namespace epochal::replay
