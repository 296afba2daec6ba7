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

// Lets a thread with time to spare take the page faults of the next allocations, if there have
// been some since the last call.
void PreparePageMemory();

}  // namespace epochal::state
