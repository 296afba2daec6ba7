#pragma once

#include <array>
#include <chrono>
#include <cstdint>

namespace epochal {

// How long some kind of work has taken, as a histogram. Subtract two to see the time between them.
struct Latency {
  static constexpr size_t kBuckets = 32;

  // The longest time that a bucket counts: 1 µs, 2 µs, 4 µs and so on. The last also counts all
  // that took longer.
  static constexpr std::chrono::microseconds BoundOf(size_t bucket) {
    return std::chrono::microseconds(int64_t{1} << bucket);
  }

  uint64_t count() const;

  // The bound of the bucket that holds this quantile, such as 0.99. Zero if nothing was counted.
  std::chrono::microseconds Quantile(double fraction) const;

  std::array<uint64_t, kBuckets> buckets{};
  std::chrono::microseconds total{};
};

}  // namespace epochal
