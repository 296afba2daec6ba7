#include "journal/stop_signal.h"

#include <algorithm>
#include <utility>

#include "base/errors.h"

namespace epochal::journal {
namespace {

absl::Status WithReasonStopped(const absl::Status& why) noexcept try {
  return MakeError(Reason::kStopped, MessageOf(why));
} catch (const std::bad_alloc&) {
  return StoppedOutOfMemory();
}

}  // namespace

absl::Status StopSignal::Stop(const absl::Status& why) noexcept {
  return Raise(ReasonOf(why) == Reason::kInternal ? Stage::kNoWrites : Stage::kNoCalls,
               absl::IsUnavailable(why) ? WithReasonStopped(why) : why);
}

absl::Status StopSignal::StopFrames(const absl::Status& why) noexcept {
  return Raise(ReasonOf(why) == Reason::kInternal ? Stage::kNoWrites : Stage::kNoFrames,
               WithReasonStopped(StoreStopped(why)));
}

absl::Status StopSignal::StopWrites(const absl::Status& why) noexcept {
  return Raise(Stage::kNoWrites, WithReasonStopped(StoreStopped(why)));
}

absl::Status StopSignal::StopIfBroken(const absl::Status& outcome) noexcept {
  return ReasonOf(outcome) == Reason::kInternal ? StopWrites(outcome) : outcome;
}

absl::Status StopSignal::Close(absl::Status why) noexcept {
  MutexLock lock(mutex_);
  std::swap(status_, why);
  stage_ = std::max(stage_.load(), Stage::kNoCalls);
  lock.Unlock();
  listener_();
  return why;
}

absl::Status StopSignal::status() const {
  if (running()) return absl::OkStatus();
  const MutexLock lock(mutex_);
  return status_;
}

absl::Status StopSignal::Raise(Stage stage, const absl::Status& why) noexcept {
  MutexLock lock(mutex_);
  status_.Update(why);
  stage_ = std::max(stage_.load(), stage);
  lock.Unlock();
  listener_();
  return status();
}

}  // namespace epochal::journal
