#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

namespace epochal::replay {

// A thread that runs one task whenever it is woken, and after each `period` if it has one.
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
  std::mutex mutex_;
  std::condition_variable changed_;
  bool woken_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace epochal::replay
