#include "state/upsert/handlers/removal.h"

#include "state/upsert/keys/hash_functions.h"

namespace epochal::state {
namespace {

// Counts a current entry that comes (`sign` 1) or goes (-1). Leaves its doc to the caller.
Segment& CountCurrent(Partition& partition, int sign, std::string_view key, const Location& row) {
  Segment& segment = partition.segments.Mutable(row.segment);
  segment.key_count += sign;
  partition.key_count += sign;
  const auto toggle = [&](KeyDigest& digest) {
    digest.entries += sign * Toggle(digest, key, partition.type, row);
  };
  if (partition.keeps_digest) toggle(partition.digest.Mutable());
  if (partition.layered()) {
    Ledger& ledger = segment.ledger.Mutable();
    if (partition.keeps_digest) toggle(ledger.digest.Mutable());
    ledger.Count(sign, Role::kCurrent, key, row);
  }
  return segment;
}

}  // namespace

void CountRestored(Partition& partition, std::string_view key, const Location& row, DocLog* log) {
  LowerFloors(partition, row.value.bits, row.deleted);
  CountPrevious(partition, -1, key, row);
  Segment& segment = CountCurrent(partition, 1, key, row);
  if (log != nullptr) log->Added(partition.segments, row.segment, row.doc, row.deleted);
  segment.valid.Add(row.doc);
  if (row.deleted) segment.tombstones.Add(row.doc);
}

void CountSwept(Partition& partition, std::string_view key, const Location& row, bool expired,
                DocLog* log) {
  Segment& segment = CountCurrent(partition, -1, key, row);
  if (expired) {
    if (partition.layered()) segment.ledger.Mutable().expired.Add(row.doc);
    return;
  }
  if (log != nullptr) log->Removed(partition.segments, row.segment, row.doc);
  segment.valid.Remove(row.doc);
  segment.tombstones.Remove(row.doc);
}

}  // namespace epochal::state
