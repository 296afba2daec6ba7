#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace epochal::bench {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// Measures the peak growth of the process's resident memory since construction.
class MemoryMeter {
 public:
  MemoryMeter();
  double peak_bytes() const;

 private:
  double start_;
};

// Drops the files under a directory from the page cache.
void Evict(const std::string& directory);

// Waits for the writes of what ran before, so that they are not charged to what runs next.
void Settle(const std::string& directory);

}  // namespace epochal::bench
