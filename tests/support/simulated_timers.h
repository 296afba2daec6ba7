#pragma once

#include <atomic>
#include <list>

#include "base/mutex.h"
#include "journal/io/timers.h"

namespace epochal::test {

// Time passes only when a test says so, and frames never linger.
class SimulatedTimers : public journal::Timers {
 public:
  // Moves the clock, and runs one tick of each timer that is then due, on the caller's thread. So a
  // long step is like a pause of the whole process.
  void Advance(std::chrono::nanoseconds time) {
    const MutexLock lock(mutex_);
    now_ = now_.load() + time;
    for (Entry* entry : entries_) {
      if (entry->due.load() > Now()) continue;
      entry->due = entry->repeats ? Now() + entry->period : kNever;
      entry->tick();
    }
  }

  std::chrono::nanoseconds Now() override { return now_; }
  std::chrono::microseconds max_linger() const override { return {}; }

  std::unique_ptr<journal::Timer> Every(std::chrono::milliseconds period,
                                        std::function<void()> tick) override {
    return std::make_unique<Entry>(*this, period, /*repeats=*/true, std::move(tick));
  }

  std::unique_ptr<journal::Alarm> After(std::chrono::microseconds delay,
                                        std::function<void()> tick) override {
    return std::make_unique<Entry>(*this, delay, /*repeats=*/false, std::move(tick));
  }

 private:
  static constexpr std::chrono::nanoseconds kNever = std::chrono::nanoseconds::max();

  struct Entry : journal::Alarm {
    Entry(SimulatedTimers& timers, std::chrono::nanoseconds period, bool repeats,
          std::function<void()> tick)
        : timers(timers),
          period(period),
          repeats(repeats),
          due(repeats ? timers.Now() + period : kNever),
          tick(std::move(tick)) {
      const MutexLock lock(timers.mutex_);
      timers.entries_.push_back(this);
    }
    void Set() noexcept override {
      std::chrono::nanoseconds unset = kNever;
      due.compare_exchange_strong(unset, timers.Now() + period);
    }
    ~Entry() override {
      const MutexLock lock(timers.mutex_);
      timers.entries_.remove(this);
    }

    SimulatedTimers& timers;
    std::chrono::nanoseconds period;
    bool repeats;
    std::atomic<std::chrono::nanoseconds> due;
    std::function<void()> tick;
  };

  std::atomic<std::chrono::nanoseconds> now_{};
  Mutex mutex_;  // Held during ticks.
  std::list<Entry*> entries_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace epochal::test
