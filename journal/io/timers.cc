#include "journal/io/timers.h"

#include <ctime>

#include "base/worker.h"

namespace epochal::journal {
namespace {

struct ThreadTimer : Timer, Worker {
  using Worker::Worker;
};

class ThreadAlarm : public Alarm {
 public:
  ThreadAlarm(std::chrono::microseconds delay, std::function<void()> tick)
      : delay_(delay), worker_(Worker::Lane::kFlushes, std::move(tick)) {}

  void Set() noexcept override { worker_.Wake(delay_); }

 private:
  const std::chrono::microseconds delay_;
  Worker worker_;
};

class RealTimers : public Timers {
  std::chrono::nanoseconds Now() override {
    timespec now{};
    clock_gettime(CLOCK_BOOTTIME, &now);
    return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
  }

  std::unique_ptr<Timer> Every(std::chrono::milliseconds period,
                               std::function<void()> tick) override {
    return std::make_unique<ThreadTimer>(Worker::Lane::kTicks, std::move(tick), period);
  }

  std::unique_ptr<Alarm> After(std::chrono::microseconds delay,
                               std::function<void()> tick) override {
    return std::make_unique<ThreadAlarm>(delay, std::move(tick));
  }
};

}  // namespace

Timers& Timers::Real() {
  static Timers* const timers = new RealTimers;
  return *timers;
}

}  // namespace epochal::journal
