#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>

#include "journal/io/timers.h"
#include "replay/engine/sequencer.h"

namespace epochal::replay {

// Makes provisional commits durable, which nobody waits for, and tells those who asked.
class Flusher {
 public:
  using Then = std::function<void(const absl::Status&)>;

  Flusher(Sequencer& sequencer, journal::StopSignal& stop) : sequencer_(sequencer), stop_(stop) {}

  // Comes before the first commit. `after_flush` must not throw.
  void Start(journal::Timers& timers, std::chrono::microseconds delay,
             std::function<void()> after_flush);

  // All that is queued so far will be flushed within the delay.
  void Schedule() noexcept {
    if (!scheduled_ && !scheduled_.exchange(true)) alarm_->Set();
  }

  // See Store::AwaitDurable and Store::WhenDurable.
  absl::Status Await(uint64_t index);
  void When(uint64_t index, Then then);

  // Flushes now, and returns once all who have asked so far have been told.
  void Flush();

 private:
  Sequencer& sequencer_;
  journal::StopSignal& stop_;
  std::atomic<bool> scheduled_ = false;

  Mutex flush_mutex_;  // Held during a flush, and so while the host's functions run.
  Mutex mutex_ ABSL_ACQUIRED_AFTER(flush_mutex_);
  std::multimap<uint64_t, Then> waiting_ ABSL_GUARDED_BY(mutex_);
  std::unique_ptr<journal::Alarm> alarm_;
};

}  // namespace epochal::replay
