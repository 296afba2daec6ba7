// The clock and the timers of an open store. Tests put simulated ones in their place.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

namespace epochal::journal {

// Ticks until it is destroyed. The destructor waits for a tick in progress.
class Timer {
 public:
  virtual ~Timer() = default;
};

// A timer that ticks once for each time that it is set, or once for several.
class Alarm : public Timer {
 public:
  virtual void Set() noexcept = 0;
};

class Timers {
 public:
  static Timers& Real();
  virtual ~Timers() = default;

  // The time since boot. Unlike steady_clock it goes on while the machine is suspended, as do the
  // clocks by which etcd expires a lease.
  virtual std::chrono::nanoseconds Now() = 0;

  // `tick` must not throw. A real timer calls it on one of the library's threads.
  virtual std::unique_ptr<Timer> Every(std::chrono::milliseconds period,
                                       std::function<void()> tick) = 0;

  // The same for an alarm, which ticks `delay` after it is set.
  virtual std::unique_ptr<Alarm> After(std::chrono::microseconds delay,
                                       std::function<void()> tick) = 0;

  // The longest that a frame waits for more committers. See GroupCommit.
  virtual std::chrono::microseconds max_linger() const { return std::chrono::milliseconds(1); }
};

}  // namespace epochal::journal
