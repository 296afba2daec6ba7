#pragma once

#include <cstdint>

#include "state/state.h"

namespace epochal::state {

// The sum of one hash per view, partition, task, table, segment, report and key. It covers their
// content, and not the index, the level, ids, seeds or layout. A member at its default adds
// nothing, so every later build gives the same hash for the same store. Takes one pass over the
// keys that no run has, and may throw Damage.
uint64_t StateHash(const State& state);

// What the hashes of a partition's segments and keys start from.
uint64_t PlaceHash(std::string_view table, uint32_t partition);
HashSeeds SeedsOf(uint64_t place, std::string_view segment);

}  // namespace epochal::state
