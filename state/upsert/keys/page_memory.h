// Memory for the key map's pages.
#pragma once

#include <cstddef>

namespace epochal::state {

inline constexpr size_t kCacheLine = 64;

// The size of nearly every page in a large map. It is an odd number of cache lines, or the slots
// of all pages would compete for the same few sets of the cache.
inline constexpr size_t kPageBytes = (size_t{64} << 10) - kCacheLine;

// Blocks of kPageBytes, aligned to a cache line. A store gives its state one of these, and each
// page keeps it alive. Pages of other sizes, and those of a state that has none, come from the
// heap. Any thread may call.
class PageMemory {
 public:
  virtual ~PageMemory() = default;
  virtual char* Allocate() = 0;
  virtual void Free(char* page) noexcept = 0;
};

}  // namespace epochal::state
