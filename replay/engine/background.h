#pragma once

#include <array>

#include <absl/status/status.h>

#include "base/mutex.h"
#include "epochal/options.h"

namespace epochal::replay {

// The last outcome of each kind of work that no caller waits for. Any thread may call, and nothing
// throws.
class Background {
 public:
  enum class Task { kFollow, kRecordProgress, kCheckpoint, kSpill, kMerge, kReadRuns };

  explicit Background(const Logger& logger) : logger_(logger) {}

  // Logs a failure unless the task's last run failed too, and the first success after one.
  void Report(Task task, const absl::Status& outcome) noexcept;

  absl::Status FailureOf(Task task) const;
  absl::Status AnyFailure() const;

 private:
  const Logger& logger_;
  mutable Mutex mutex_;
  std::array<absl::Status, 6> failures_ ABSL_GUARDED_BY(mutex_);  // By task.
};

}  // namespace epochal::replay
