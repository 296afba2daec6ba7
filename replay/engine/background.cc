#include "replay/engine/background.h"

#include "base/errors.h"
#include "replay/log.h"

namespace epochal::replay {
namespace {

struct TaskWords {
  const char* failed;
  const char* recovered;
  Severity severity;
};

// In the enum's order. A follower rides out every election in etcd, so its trouble is a warning.
constexpr std::array<TaskWords, 6> kTaskWords = {{
    {"the replica cannot follow just now", "the replica follows again", Severity::kWarning},
    {"recording the journal's progress failed", "the journal's progress is recorded again",
     Severity::kError},
    {"an automatic checkpoint failed", "checkpoints succeed again", Severity::kError},
    {"moving keys from memory to a run failed", "keys move to runs again", Severity::kError},
    {"merging runs failed", "runs are merged again", Severity::kError},
    {"some keys cannot be read; rebuild their table, or see `epochal repair`",
     "no damaged run is in use any more", Severity::kError},
}};

}  // namespace

void Background::Report(Task task, const absl::Status& outcome) noexcept {
  const TaskWords& words = kTaskWords[static_cast<size_t>(task)];
  const absl::Status failure = At(words.failed, outcome);
  MutexLock lock(mutex_);
  const absl::Status before = std::exchange(failures_[static_cast<size_t>(task)], failure);
  lock.Unlock();
  if (before.code() == failure.code()) return;
  if (failure.ok()) return Log(logger_, Severity::kWarning, words.recovered);
  Log(logger_, words.severity, MessageOf(failure));
}

absl::Status Background::FailureOf(Task task) const {
  const MutexLock lock(mutex_);
  return failures_[static_cast<size_t>(task)];
}

absl::Status Background::AnyFailure() const {
  const MutexLock lock(mutex_);
  absl::Status first;
  for (const absl::Status& failure : failures_) first.Update(failure);
  return first;
}

}  // namespace epochal::replay
