#include "replay/engine/worker.h"

#include <utility>

namespace epochal::replay {

Worker::Worker(std::function<void()> task, std::optional<std::chrono::milliseconds> period)
    : task_(std::move(task)), period_(period), thread_([this] { Run(); }) {}

void Worker::Wake() {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(woken_, true)) changed_.notify_one();
}

void Worker::Stop() {
  std::unique_lock lock(mutex_);
  if (std::exchange(stopping_, true)) return;
  changed_.notify_one();
  lock.unlock();
  thread_.join();
}

void Worker::Run() {
  const auto called = [this] { return woken_ || stopping_; };
  std::unique_lock lock(mutex_);
  while (true) {
    if (period_) {
      changed_.wait_for(lock, *period_, called);
    } else {
      changed_.wait(lock, called);
    }
    const bool last = stopping_;
    if (!std::exchange(woken_, false) && last) return;
    lock.unlock();
    task_();
    if (last) return;
    lock.lock();
  }
}

}  // namespace epochal::replay
