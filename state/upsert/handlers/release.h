// The ways in which keys leave a partition. Each takes at most one pass over the keys, and adds its
// cost to `scanned`, as Context counts it.
#pragma once

#include <cstdint>

#include "state/upsert/partition.h"

namespace epochal::state {

// Removes a copy of a segment, and removes or reverts the keys that live in it. Releasing a loading
// copy releases the outgoing one too. Adds to the counts in `result`. `level` is the store's.
void Release(Partition& partition, const TableConfig& config, int level, SegmentId id,
             KeysReleased& result, uint64_t& scanned);

// Empties the mutable segments, reverting every key that can be.
void RewindMutable(Partition& partition, KeysReleased& result, uint64_t& scanned);

// Returns how many keys the TTLs removed. Scans nothing if the partition's floors rule out any.
uint64_t Sweep(Partition& partition, const TableConfig& config, uint64_t& scanned);

}  // namespace epochal::state
