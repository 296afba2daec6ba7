// Offering records to their keys, which is where nearly all of a replay's time goes.
#pragma once

#include <cstdint>
#include <span>

#include "schema/record_batch.h"
#include "state/upsert/partition.h"

namespace epochal::state {

// Records of the partition's type, with their hashes.
struct Batch {
  const schema::RecordBatch& records;
  std::span<const RecordHash> hashes;
};

// Gives each record the segment's next doc. Returns how many lost to a higher value.
uint64_t Consume(Partition& partition, SegmentId id, Batch batch);

// Fills a new copy. A tie goes to the later segment, by sequence and then name, so that the order
// of loading does not matter. A copy wins ties against another copy of itself.
void Load(Partition& partition, SegmentId id, Batch batch);

}  // namespace epochal::state
