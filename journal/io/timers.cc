#include "journal/io/timers.h"

#include <ctime>

#include "base/worker.h"

namespace epochal::journal {
namespace {

struct ThreadTimer : Timer, Worker {
  using Worker::Worker;
};

class RealTimers : public Timers {
  std::chrono::nanoseconds Now() override {
    timespec now{};
    clock_gettime(CLOCK_BOOTTIME, &now);
    return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
  }

  std::unique_ptr<Timer> Every(std::chrono::milliseconds period,
                               std::function<void()> tick) override {
    return std::make_unique<ThreadTimer>(std::move(tick), period);
  }
};

}  // namespace

Timers& Timers::Real() {
  static Timers* const timers = new RealTimers;
  return *timers;
}

}  // namespace epochal::journal
