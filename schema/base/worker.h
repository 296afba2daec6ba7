#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <thread>

#include "base/mutex.h"

namespace epochal {

// A thread that runs one task whenever it is woken, and after each `period` if it has one. The
// task must not throw.
class Worker {
 public:
  Worker(std::function<void()> task, std::optional<std::chrono::milliseconds> period);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { Stop(); }

  void Wake();

  // Lets a run that is under way, or was asked for, finish.
  void Stop();

 private:
  void Run();

  const std::function<void()> task_;
  const std::optional<std::chrono::milliseconds> period_;
  Mutex mutex_;
  CondVar changed_;
  bool woken_ ABSL_GUARDED_BY(mutex_) = false;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace epochal
