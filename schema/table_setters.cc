#include <fmt/core.h>

#include "schema/record_batch.h"
#include "schema/setters.h"

namespace epochal::schema {
namespace {

// Sets the members that operations on partitions share.
template <typename Op, typename Builder>
Builder SetPartition(const Op& op, Builder out) {
  out.setTable(TextOf(op.table));
  out.setPartition(op.partition);
  return out;
}

// Sets the members that operations on segments share.
template <typename Op, typename Builder>
Builder SetSegment(const Op& op, Builder out) {
  SetPartition(op, out).setSegment(TextOf(op.segment));
  if constexpr (requires { op.more; }) out.setMore(op.more);
  if constexpr (requires { op.records; }) {
    if (op.records.size() != 0) RecordEncoder::Encode(op.records, out.initRecords());
  }
  if constexpr (requires { op.sequence; }) {
    if (op.sequence) out.initSequence().setValue(*op.sequence);
  }
  if constexpr (requires { op.end_offset; }) {
    if (op.end_offset) out.initEndOffset().setValue(*op.end_offset);
  }
  if constexpr (requires { op.yields_to; }) {
    if (op.yields_to) SetNames(*op.yields_to, out, &Builder::initYieldsTo);
  }
  if constexpr (requires { op.attributes; }) {
    if (!op.attributes.empty())
      FillAttributes(out.initAttributes(op.attributes.size()), op.attributes);
  }
  return out;
}

}  // namespace

void Set(const CreateTable& op, Root root) {
  auto out = root.initCreateTable();
  out.setTable(TextOf(op.table));
  out.setComparisonType(static_cast<wire::ComparisonType>(op.comparison_type));
  out.setSnapshotMetadata(op.snapshot_metadata);
  out.setUpsert(static_cast<wire::UpsertMode>(op.upsert));
  out.setDropOutOfOrder(op.drop_out_of_order);
  out.setRewindable(op.rewindable);
  out.setConsistency(static_cast<wire::Consistency>(op.consistency));
  out.setReplication(op.replication);
  if (op.parallel) out.initParallel().setValue(static_cast<wire::Parallel>(*op.parallel));
  out.setMetadataTtl(op.metadata_ttl);
  out.setDeletedKeysTtl(op.deleted_keys_ttl);
}

void Set(const DropTable& op, Root root) { root.initDropTable().setTable(TextOf(op.table)); }

void Set(const StartConsuming& op, Root root) {
  SetSegment(op, root.initStartConsuming()).setStartOffset(op.start_offset);
}

void Set(const AddRecords& op, Root root) {
  auto out = SetSegment(op, root.initAddRecords());
  if (op.from_offset) out.initFromOffset().setValue(*op.from_offset);
}

void Set(const AddSegment& op, Root root) { SetSegment(op, root.initAddSegment()); }

void Set(const ReplaceSegment& op, Root root) { SetSegment(op, root.initReplaceSegment()); }

void Set(const RemoveSegment& op, Root root) { SetSegment(op, root.initRemoveSegment()); }

void Set(const TakeSnapshot& op, Root root) { SetPartition(op, root.initTakeSnapshot()); }

void Set(const OffloadFailure& op, Root root) {
  auto out = SetSegment(op, root.initOffloadFailure());
  if (!op.error.empty()) out.setError(TextOf(op.error));
}

void Set(const AlterTable& op, Root root) {
  auto out = root.initAlterTable();
  out.setTable(TextOf(op.table));
  if (op.consistency)
    out.initConsistency().setValue(static_cast<wire::Consistency>(*op.consistency));
  if (op.replication) out.initReplication().setValue(*op.replication);
  if (op.parallel) out.initParallel().setValue(static_cast<wire::Parallel>(*op.parallel));
  if (op.metadata_ttl) out.initMetadataTtl().setValue(*op.metadata_ttl);
  if (op.deleted_keys_ttl) out.initDeletedKeysTtl().setValue(*op.deleted_keys_ttl);
  if (op.snapshot_metadata) out.initSnapshotMetadata().setValue(*op.snapshot_metadata);
}

void Set(const StopConsuming& op, Root root) {
  auto out = SetSegment(op, root.initStopConsuming());
  out.setNext(static_cast<wire::Next>(op.next));
  out.setForced(op.forced);
}

void Set(const ContinueSegment& op, Root root) { SetSegment(op, root.initContinueSegment()); }

void Set(const Rewind& op, Root root) { SetPartition(op, root.initRewind()); }

void Set(const SweepKeys& op, Root root) {
  auto out = SetPartition(op, root.initSweepKeys());
  if (op.watermark) SetNumeric(*op.watermark, out.initWatermark());
}

void Set(const RebuildTable& op, Root root) { root.initRebuildTable().setTable(TextOf(op.table)); }

void Set(const ConfirmRebuild& op, Root root) {
  auto out = root.initConfirmRebuild();
  out.setTable(TextOf(op.table));
  if (op.force) out.setForce(TextOf(*op.force));
  if (!op.digests) return;
  std::map<std::string, uint64_t> by_name;
  for (const auto& [number, total] : *op.digests) by_name[std::to_string(number)] = total;
  auto entries = out.initDigests(by_name.size());
  unsigned at = 0;
  for (const auto& [name, total] : by_name) {
    auto entry = entries[at++];
    entry.setName(TextOf(name));
    entry.setValue(TextOf(fmt::format("{:016x}", total)));
  }
}

void Set(const DropPartition& op, Root root) { SetPartition(op, root.initDropPartition()); }

}  // namespace epochal::schema
