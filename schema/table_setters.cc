#include "schema/record_batch.h"
#include "schema/setters.h"

namespace epochal::schema {
namespace {

// Sets the members that operations on segments share.
template <typename Op, typename Builder>
Builder SetSegment(const Op& op, Builder out) {
  out.setTable(TextOf(op.table));
  out.setPartition(op.partition);
  out.setSegment(TextOf(op.segment));
  if constexpr (requires { op.records; }) {
    if (op.records.size() != 0) RecordEncoder::Encode(op.records, out.initRecords());
  }
  if constexpr (requires { op.sequence; }) {
    if (op.sequence) out.initSequence().setValue(*op.sequence);
  }
  return out;
}

}  // namespace

void Set(const CreateTable& op, Root root) {
  auto out = root.initCreateTable();
  out.setTable(TextOf(op.table));
  out.setComparisonType(static_cast<wire::ComparisonType>(op.comparison_type));
  out.setSnapshotMetadata(op.snapshot_metadata);
}

void Set(const DropTable& op, Root root) { root.initDropTable().setTable(TextOf(op.table)); }

void Set(const StartConsuming& op, Root root) {
  SetSegment(op, root.initStartConsuming()).setStartOffset(op.start_offset);
}

void Set(const AddRecords& op, Root root) {
  auto out = SetSegment(op, root.initAddRecords());
  if (op.from_offset) out.initFromOffset().setValue(*op.from_offset);
  if (op.end_offset) out.initEndOffset().setValue(*op.end_offset);
}

void Set(const AddSegment& op, Root root) { SetSegment(op, root.initAddSegment()); }

void Set(const ReplaceSegment& op, Root root) { SetSegment(op, root.initReplaceSegment()); }

void Set(const RemoveSegment& op, Root root) { SetSegment(op, root.initRemoveSegment()); }

void Set(const TakeSnapshot& op, Root root) {
  auto out = root.initTakeSnapshot();
  out.setTable(TextOf(op.table));
  out.setPartition(op.partition);
}

void Set(const OffloadFailure& op, Root root) {
  auto out = SetSegment(op, root.initOffloadFailure());
  if (!op.error.empty()) out.setError(TextOf(op.error));
}

}  // namespace epochal::schema
