#pragma once

#include <cstdint>

#include "state/state.h"

namespace epochal::state {

// The sum of one hash per view, partition, task, table, segment, report and key. It covers their
// content, and not the index, the level, ids, seeds or layout. A member at its default adds
// nothing, so every later build gives the same hash for the same store. Takes one pass over the
// keys, and may throw Damage.
uint64_t StateHash(const State& state);

}  // namespace epochal::state
