#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>

namespace epochal {

// Runs one task whenever it is woken, and after each `period` if it has one, never two runs at
// once. The task must not throw, nor stop its own worker.
//
// The workers of all stores in the process share a few threads, which end with the last worker.
class Worker {
 public:
  // Each lane has threads of its own, so that slow work of one kind delays no other kind.
  enum class Lane { kTicks, kFlushes, kImages, kSpills, kMerges };

  // Throws if the lane has no thread and none can be started.
  Worker(Lane lane, std::function<void()> task,
         std::optional<std::chrono::milliseconds> period = std::nullopt);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // A run will begin after this call, once `delay` has passed or sooner.
  void Wake(std::chrono::microseconds delay = {}) noexcept;

  // Lets a run that is under way finish. One that was asked for is made at once, on this thread.
  void Stop();

 private:
  class Pool;
  struct Job;

  const std::shared_ptr<Pool> pool_;
  const std::unique_ptr<Job> job_;
};

}  // namespace epochal
