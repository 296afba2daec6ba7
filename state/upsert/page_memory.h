// Memory for the key map's pages.
#pragma once

#include <cstddef>

namespace epochal::state {

inline constexpr size_t kCacheLine = 64;

// The size of nearly every page in a large map. It is an odd number of cache lines, or the slots
// of all pages would compete for the same few sets of the cache.
inline constexpr size_t kPageBytes = (size_t{64} << 10) - kCacheLine;

// Aligned to a cache line. Blocks of kPageBytes are carved from huge pages, which go back to the
// system once they are empty. May be called from several threads.
char* AllocatePage(size_t bytes);
void FreePage(char* page, size_t bytes);

// The first touch of fresh memory costs more than filling it. These two let a thread with time to
// spare take that cost from the one that applies operations.

// Readies some memory, if the pages have been growing.
void KeepPageMemoryAhead();

// Readies memory for this many pages, but for no more than exist. What is unused at its end goes
// back to the system.
class PageReserve {
 public:
  explicit PageReserve(size_t pages);
  PageReserve(const PageReserve&) = delete;
  PageReserve& operator=(const PageReserve&) = delete;
  ~PageReserve();

 private:
  const size_t slabs_;
};

}  // namespace epochal::state
