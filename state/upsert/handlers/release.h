// The ways in which keys leave a partition. Each tells the context its cost and the docs that it
// changes. A ReadFailure from one of them leaves the partition as it was.
#pragma once

#include <cstdint>

#include "state/handler.h"

namespace epochal::state {

// Whether a released key goes back to its previous location, if it has one.
inline bool Reverts(const TableConfig& config, int level) {
  return config.consistency == Consistency::kProtected ||
         (config.consistency == Consistency::kRestricted && level >= 4);
}

// Removes a copy of a segment, and removes or reverts the keys that live in it. Releasing a loading
// copy releases the outgoing one too. Adds to the counts in `result`.
void Release(Partition& partition, const TableConfig& config, SegmentId id, KeysReleased& result,
             Context& context);

// Empties the mutable segments, reverting every key that can be. It reads no run.
void RewindMutable(Partition& partition, KeysReleased& result, Context& context);

// Returns how many keys the TTLs removed below `watermark`. Scans nothing if the partition's floors
// rule out any.
uint64_t Sweep(Partition& partition, const TableConfig& config, std::optional<uint64_t> watermark,
               Context& context);

}  // namespace epochal::state
