// Offering records to their keys, which is where nearly all of a replay's time goes.
#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <utility>

#include "schema/record_batch.h"
#include "state/upsert/partition.h"

namespace epochal::state {

// Records of the partition's type, with their hashes.
struct Batch {
  const schema::RecordBatch& records;
  std::span<const RecordHash> hashes;
};

// Gives the records the segment's next docs, and adds to the counts in `result`. If
// `result.records` has an element for each record, fills in their outcomes.
void Consume(Partition& partition, const TableConfig& config, SegmentId id, Batch batch,
             RecordsAdded& result);

// Where a segment stands among those of its partition: its sequence, and then its name.
using Rank = std::pair<uint64_t, std::string_view>;

// Whether a record takes a key from the row that holds it, given how their values compare. A
// consumed record wins a tie. For a loaded record a tie goes to the later segment, so that the
// order of loading does not matter, and a new copy of a segment beats the old one. `ranks` returns
// the record's Rank and the holder's, and is called only to break such a tie.
template <typename Ranks>
bool RecordWins(std::partial_ordering values, bool consumed, const Ranks& ranks) {
  if (std::is_neq(values) || consumed) return std::is_gteq(values);
  const std::pair<Rank, Rank> both = ranks();
  return both.first >= both.second;
}

// Fills a new copy of a segment.
void Load(Partition& partition, const TableConfig& config, SegmentId id, Batch batch);

}  // namespace epochal::state
