#include "base/worker.h"

#include <utility>

namespace epochal {

Worker::Worker(std::function<void()> task, std::optional<std::chrono::milliseconds> period)
    : task_(std::move(task)), period_(period), thread_([this] { Run(); }) {}

void Worker::Wake() {
  const MutexLock lock(mutex_);
  if (!std::exchange(woken_, true)) changed_.NotifyOne();
}

void Worker::Stop() {
  MutexLock lock(mutex_);
  if (std::exchange(stopping_, true)) return;
  changed_.NotifyOne();
  lock.Unlock();
  thread_.join();
}

void Worker::Run() {
  MutexLock lock(mutex_);
  while (true) {
    const auto due =
        period_ ? std::chrono::steady_clock::now() + *period_ : CondVar::Deadline::max();
    while (!woken_ && !stopping_ && changed_.Wait(mutex_, due)) {
    }
    const bool last = stopping_;
    if (!std::exchange(woken_, false) && last) return;
    lock.Unlock();
    task_();
    if (last) return;
    lock.Lock();
  }
}

}  // namespace epochal
