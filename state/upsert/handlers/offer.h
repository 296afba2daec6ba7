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

// Gives the records the segment's next docs, and adds to the counts in `result`. If that has room
// for an outcome of each record, they are filled in.
void Consume(Partition& partition, const TableConfig& config, SegmentId id, Batch batch,
             RecordsAdded& result);

// Fills a new copy. A tie goes to the later segment, by sequence and then name, so that the order
// of loading does not matter. A copy wins ties against another copy of itself.
void Load(Partition& partition, const TableConfig& config, SegmentId id, Batch batch);

}  // namespace epochal::state
