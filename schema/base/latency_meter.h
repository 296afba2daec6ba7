#pragma once

#include <array>
#include <atomic>
#include <chrono>

#include "epochal/latency.h"

namespace epochal {

// Fills a Latency. Any thread may call, and none waits.
class LatencyMeter {
 public:
  using Clock = std::chrono::steady_clock;

  void Add(Clock::duration time) noexcept;
  Latency Read() const;

 private:
  std::array<std::atomic<uint64_t>, Latency::kBuckets> buckets_{};
  std::atomic<int64_t> total_microseconds_ = 0;
};

}  // namespace epochal
