#include <algorithm>
#include <bit>
#include <numeric>

#include "base/latency_meter.h"

namespace epochal {

uint64_t Latency::count() const {
  return std::accumulate(buckets.begin(), buckets.end(), uint64_t{0});
}

std::chrono::microseconds Latency::Quantile(double fraction) const {
  const double wanted = std::min(fraction, 1.0) * static_cast<double>(count());
  uint64_t seen = 0;
  for (size_t bucket = 0; bucket < kBuckets; ++bucket) {
    seen += buckets[bucket];
    if (seen > 0 && static_cast<double>(seen) >= wanted) return BoundOf(bucket);
  }
  return {};
}

void LatencyMeter::Add(Clock::duration time) noexcept {
  const int64_t microseconds = std::chrono::ceil<std::chrono::microseconds>(time).count();
  const size_t bucket = std::bit_width<uint64_t>(std::max<int64_t>(microseconds, 1) - 1);
  buckets_[std::min(bucket, Latency::kBuckets - 1)].fetch_add(1, std::memory_order_relaxed);
  total_microseconds_.fetch_add(microseconds, std::memory_order_relaxed);
}

Latency LatencyMeter::Read() const {
  Latency latency{.total = std::chrono::microseconds(total_microseconds_)};
  std::copy(buckets_.begin(), buckets_.end(), latency.buckets.begin());
  return latency;
}

}  // namespace epochal
