// Keeping the upper maps of a layered partition fit for operations, which see no other layer.
#pragma once

#include <span>

#include "schema/record_batch.h"
#include "state/upsert/layers/entry_scan.h"
#include "state/upsert/layers/search.h"

namespace epochal::state {

// Whether a partition of a store at level 4 is too large to do without layers.
inline bool NeedsLayers(const Partition& partition) { return partition.keys.page_count() > 2; }

// Makes a partition layered, in one pass over its entries.
void AddLayers(Partition& partition);

// Gives each segment of a layered partition its share of the digest, or none if that is not kept.
void ShareOutDigest(Partition& partition);

// Makes the upper maps exact for the records' keys: afterwards each map has a key's entry of its
// role, or nothing. A ReadFailure changes no content.
void SettleKeys(Partition& partition, const schema::RecordBatch& records,
                std::span<const RecordHash> hashes, SearchScope scope);

// The same for up to KeyProbe::kMaxSize keys.
void SettleKeys(Partition& partition, std::span<const std::string_view> keys,
                std::span<const RecordHash> hashes, SearchScope scope);

// Notes that this many entries have changed their role in place. Once such entries are a good part
// of the upper maps, it passes over those to drop them, and returns how many bytes it scanned.
uint64_t NoteStale(Partition& partition, uint64_t entries);

// Moves a few pages of the lower maps to the upper ones. Returns false if nothing is left to do.
bool DrainSome(Partition& partition);

// Takes in one step of a scan of the partition's pieces, which began where it is no longer
// resident.
void MakeResident(Partition& partition, std::span<const ScannedEntry> entries, uint64_t end);

// Lets the ids of removed segments be used again, as far as no entry can name them.
void ReclaimIds(Partition& partition);

}  // namespace epochal::state
