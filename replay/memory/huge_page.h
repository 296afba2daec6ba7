// Memory that is read at random, and so should take few entries of the TLB.
#pragma once

#include <cstddef>

namespace epochal::replay {

inline constexpr size_t kHugePageBytes = size_t{2} << 20;

// Returns kHugePageBytes of untouched memory, aligned to that size. Throws std::bad_alloc.
char* MapHugePage();
void UnmapHugePage(char* page);

}  // namespace epochal::replay
