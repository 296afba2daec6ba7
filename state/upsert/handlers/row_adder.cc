#include "state/upsert/handlers/row_adder.h"

#include "state/upsert/handlers/offer.h"
#include "state/upsert/lookup.h"

namespace epochal::state {
namespace {

// The usual answer takes no search among the sealed segments.
absl::StatusOr<SegmentId> FindConsuming(const Partition& partition, std::string_view name) {
  for (const SegmentId id : partition.segments.mutable_ids()) {
    const Segment& segment = partition.segments[id];
    if (segment.name == name && !segment.outgoing) return id;
  }
  return FindSegment(partition, name);
}

}  // namespace

// A row's time goes to cache misses. Those that adding it will take are started here, to overlap.
const KeyLocation* RowAdder::Find(const Partition& partition, std::string_view key, KeyHash hash) {
  partition.keys.Prefetch(hash);
  partition.previous.Prefetch(hash);
  const Entry entry = partition.keys.Find(key, hash).entry;
  if (!entry) return nullptr;
  const Location location = entry.location();
  __builtin_prefetch(partition.segments[location.segment].valid.LikelyPlace(location.doc));
  DescribeInto(partition, location, found_);
  return &found_;
}

absl::StatusOr<RowAdder::Added> RowAdder::Add(const AddRecords& op, schema::RecordBatch record,
                                              RecordHash hash, State& state) {
  Table& table = state.tables.FindMutable(op.table)->Mutable();
  Partition& partition = table.partitions.FindMutable(op.partition)->Mutable();
  RETURN_IF_ERROR(CheckValueType(record, partition.type));
  ASSIGN_OR_RETURN(const SegmentId id, FindConsuming(partition, op.segment));
  Segments& segments = partition.segments;
  const uint64_t offset = segments[id].offset;
  const uint32_t doc = segments[id].doc_count;
  RETURN_IF_ERROR(CheckAppend(segments[id], 1, offset, op.end_offset));
  if (record.type() != partition.type) {
    record = record.AsDoubles(widened_);
    HashRecords(record, state.key_seed, {&hash, 1});
  }

  const KeyLocation* holder = Find(partition, record.key(0), hash.key);
  segments.Mutable(id).offset = op.end_offset.value_or(offset + 1);
  RecordsAdded counts;
  Consume(partition, table.config, id, {record, {&hash, 1}, std::nullopt}, counts);
  const bool won = counts.out_of_order == 0;
  return Added{won, segments[id].doc_count > doc ? std::optional(doc) : std::nullopt,
               won ? holder : nullptr, counts.inconsistent > 0};
}

}  // namespace epochal::state
