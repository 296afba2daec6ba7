#include "replay/engine/flusher.h"

#include "base/boundaries.h"

namespace epochal::replay {

void Flusher::Start(journal::Timers& timers, std::chrono::microseconds delay,
                    std::function<void()> after_flush) {
  alarm_ = timers.After(delay, [this, after_flush = std::move(after_flush)] {
    Flush();
    if (stop_.running()) after_flush();
  });
}

absl::Status Flusher::Await(uint64_t index) {
  return stop_.StopIfBroken(PublicCall([&]() -> absl::Status {
    journal::Appender* const journal = sequencer_.journal();
    if (journal != nullptr && index <= journal->durable_index()) return absl::OkStatus();
    if (index > sequencer_.index()) {
      return Fail(Error::kInvalid, "no commit has index {} yet; the last one has {}", index,
                  sequencer_.index());
    }
    return journal == nullptr ? absl::OkStatus() : journal->WaitDurable(index);
  }));
}

void Flusher::When(uint64_t index, Then then) {
  const journal::Appender* const journal = sequencer_.journal();
  MutexLock lock(mutex_);
  if (journal == nullptr || !stop_.running() || index <= journal->durable_index() ||
      index > sequencer_.index()) {
    lock.Unlock();
    return then(Await(index));
  }
  waiting_.emplace(index, std::move(then));
  Schedule();
}

void Flusher::Flush() {
  const MutexLock flushing(flush_mutex_);
  scheduled_ = false;
  MutexLock lock(mutex_);
  const std::multimap<uint64_t, Then> waiting = std::exchange(waiting_, {});
  lock.Unlock();
  // A failure stops the store, which is how it is told.
  if (journal::Appender* const journal = sequencer_.journal()) {
    stop_.StopIfBroken(ThreadStep([journal] { return journal->Drain(UINT64_MAX); })).IgnoreError();
  }
  for (const auto& [index, then] : waiting) then(Await(index));
}

}  // namespace epochal::replay
