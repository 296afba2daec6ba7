// Memory for the key map's pages.
#pragma once

#include <cstddef>

namespace epochal::state {

inline constexpr size_t kCacheLine = 64;

// The size of nearly every page in a large map. It is an odd number of cache lines, or the slots
// of all pages would compete for the same few sets of the cache.
inline constexpr size_t kPageBytes = (size_t{64} << 10) - kCacheLine;

// Aligned to a cache line. Blocks of kPageBytes are carved from huge pages. Beyond a small stock,
// freed ones go back to the system. May be called from several threads.
char* AllocatePage(size_t bytes);
void FreePage(char* page, size_t bytes) noexcept;

size_t PagesInUse();  // Of kPageBytes, in the whole process.

// The first touch of fresh memory costs more than filling it. These two let a thread with time to
// spare take that cost from the one that applies operations.

// Readies one huge page, if the pages have been growing.
void KeepPageMemoryAhead();

// Memory that is ready for pages. What is unused at its end goes back to the system.
class PageReserve {
 public:
  PageReserve() = default;
  PageReserve(const PageReserve&) = delete;
  PageReserve& operator=(const PageReserve&) = delete;
  ~PageReserve() { Release(); }

  size_t pages() const;

  // Readies one more huge page. If there is no memory, it releases all and returns false.
  bool Grow();

 private:
  void Release();

  size_t slabs_ = 0;
};

}  // namespace epochal::state
