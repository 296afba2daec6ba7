#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <thread>

namespace epochal::bench {

// The bytes of the files under a directory, which may be in use.
uint64_t BytesUnder(const std::string& directory);

// Looks at a directory twenty times a second, and remembers the most that it has held.
class DiskWatch {
 public:
  explicit DiskWatch(const std::string& directory);
  DiskWatch(const DiskWatch&) = delete;
  DiskWatch& operator=(const DiskWatch&) = delete;
  ~DiskWatch();

  uint64_t peak_bytes() const { return peak_; }

 private:
  std::atomic<uint64_t> peak_ = 0;
  std::atomic<bool> done_ = false;
  std::thread thread_;
};

}  // namespace epochal::bench
