// The ways in which keys leave a partition. Each takes at most one pass over the keys, and tells
// the context its cost and the docs that it changes.
#pragma once

#include <cstdint>

#include "state/handler.h"

namespace epochal::state {

// Removes a copy of a segment, and removes or reverts the keys that live in it. Releasing a loading
// copy releases the outgoing one too. Adds to the counts in `result`.
void Release(Partition& partition, const TableConfig& config, SegmentId id, KeysReleased& result,
             Context& context);

// Empties the mutable segments, reverting every key that can be.
void RewindMutable(Partition& partition, KeysReleased& result, Context& context);

// Returns how many keys the TTLs removed. Scans nothing if the partition's floors rule out any.
uint64_t Sweep(Partition& partition, const TableConfig& config, Context& context);

}  // namespace epochal::state
