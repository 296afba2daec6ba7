// What the handlers of tables share: finding what an operation names, or the reason to refuse it.
#pragma once

#include "state/handler.h"

namespace epochal::state {

// Refuses the operation if it has records that are not of the table's type.
absl::StatusOr<Table*> MutableTable(capnp::Text::Reader name, Context& context);

struct Target {
  const TableConfig& config;
  Partition& partition;
  SegmentId id = 0;  // If the operation names a segment.
};

absl::StatusOr<Target> MutablePartition(capnp::Text::Reader table, uint32_t number,
                                        Context& context);

template <typename Op>
absl::StatusOr<Target> TargetOf(Op op, Context& context) {
  absl::StatusOr<Target> target = MutablePartition(op.getTable(), op.getPartition(), context);
  if constexpr (requires { op.getSegment(); }) {
    if (!target.ok()) return target;
    const absl::StatusOr<SegmentId> id =
        FindSegment(target->partition, schema::ViewOf(op.getSegment()));
    if (!id.ok()) return id.status();
    target->id = *id;
  }
  return target;
}

// Whether a table of type `table` accepts values of type `value`. Integers widen to doubles.
inline bool Takes(ComparisonType table, ComparisonType value) {
  return table == value || (table == ComparisonType::kDouble && value == ComparisonType::kLong);
}

absl::Status WrongType(std::string_view member, ComparisonType table);

// The refusals of records: for their type, and for where they would go in a consuming segment.
absl::Status CheckValueType(const schema::RecordBatch& records, ComparisonType type);
absl::Status CheckIsConsuming(const Segment& segment);
absl::Status CheckAppend(const Segment& segment, size_t records, uint64_t from,
                         std::optional<uint64_t> end);

}  // namespace epochal::state
