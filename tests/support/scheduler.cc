#include "tests/support/scheduler.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <future>
#include <optional>
#include <thread>

namespace epochal::test {
namespace {

// How often each other thread has gone to sleep, or nothing if one is awake.
std::optional<std::string> SleepCounts() {
  std::string counts;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    if (task.path().filename() == std::to_string(gettid())) continue;
    std::ifstream status(task.path() / "status");
    for (std::string line; std::getline(status, line);) {
      if (line.starts_with("State:") && !line.starts_with("State:\tS")) return std::nullopt;
      if (line.starts_with("voluntary_ctxt_switches:")) counts += line;
    }
  }
  return counts;
}

// Two equal readings show that no thread woke another behind the first.
void WaitUntilAllSleep() {
  for (std::optional<std::string> before;; std::this_thread::yield()) {
    std::optional<std::string> now = SleepCounts();
    if (now && now == before) return;
    before = std::move(now);
  }
}

}  // namespace

void Scheduler::Run(const std::vector<std::function<void()>>& threads) {
  running_ = true;
  std::vector<std::future<void>> results;
  results.reserve(threads.size());
  for (size_t i = 0; i < threads.size(); ++i) {
    results.push_back(std::async(std::launch::async, [&, i] {
      Yield("start " + std::to_string(i));
      threads[i]();
    }));
  }
  const auto ended = [](const std::future<void>& result) {
    return result.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  };
  while (!std::all_of(results.begin(), results.end(), ended)) {
    WaitUntilAllSleep();
    const MutexLock lock(mutex_);
    if (waiters_.empty()) continue;
    waiters_.sort([](const Waiter* a, const Waiter* b) { return a->label < b->label; });
    const auto chosen =
        std::next(waiters_.begin(), static_cast<int>(random_.Below(waiters_.size())));
    (*chosen)->chosen = true;
    (*chosen)->changed.NotifyOne();
    waiters_.erase(chosen);
  }
  running_ = false;
  for (std::future<void>& result : results) result.get();
}

void Scheduler::Yield(std::string label) {
  MutexLock lock(mutex_);
  if (!running_) return;
  Waiter waiter{std::move(label)};
  waiters_.push_back(&waiter);
  while (!waiter.chosen) waiter.changed.Wait(mutex_);
}

}  // namespace epochal::test
