#pragma once

#include <cstdint>
#include <span>

#include "state/upsert/keys/entry.h"

namespace epochal::state {

// An entry to be sorted. Entries lie all over memory, so the sort works on a few bytes of each key
// that are kept beside it.
struct SortItem {
  Entry entry;
  uint64_t scratch = 0;
};

// Sorts by the keys' bytes.
void SortByKey(std::span<SortItem> items);

}  // namespace epochal::state
