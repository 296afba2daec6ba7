// The operations on a whole partition.
#include "base/boundaries.h"
#include "base/text.h"
#include "state/upsert/handlers/handlers.h"
#include "state/upsert/handlers/release.h"
#include "state/upsert/lookup.h"

namespace epochal::state {

using schema::ViewOf;

namespace {

KeptReport MakeReport(Partition& partition, Context& context) {
  Segments& segments = partition.segments;
  KeptReport report{.index = context.committed.index, .stable = !segments.loading()};
  report.digest.entries = partition.digest->entries;
  if (report.stable) report.digest = SparseDigest::Of(*partition.digest);
  for (const SegmentId id : segments.mutable_ids()) {
    const Segment& segment = segments[id];
    if (segment.outgoing) continue;
    if (segment.state == SegmentState::kConsuming) {
      report.consuming = {segment.name, segment.start_offset, segment.offset};
    } else {
      report.committing[segment.name] = segment.offset;
    }
  }
  uint64_t copies = segments.mutable_ids().size();
  uint64_t docs = 0;
  report.segments = segments.Summarize(copies, docs);
  context.Visited(copies);
  context.scanned_bytes += docs * sizeof(uint64_t) + segments.id_limit() * 2;
  return report;
}

}  // namespace

Outcome Handle(wire::TakeSnapshot::Reader op, Context& context) {
  ASSIGN_OR_RETURN(const Target target, TargetOf(op, context));
  Partition& partition = target.partition;
  if (!partition.keeps_digest) return NoDigest(ViewOf(op.getTable()));
  auto& reports = partition.reports;
  if (reports.size() >= kReportsKept) reports.erase(reports.begin());
  reports.push_back(Cow<KeptReport>::Make(MakeReport(partition, context)));
  if (context.stamps != nullptr) context.stamps->reports.push_back(reports.back());
  if (context.detail == Detail::kNone) return context.committed;
  return SnapshotTaken{context.committed, std::make_shared<Report>(reports.back()->Expand())};
}

Outcome Handle(wire::Rewind::Reader op, Context& context) {
  ASSIGN_OR_RETURN(const Target target, TargetOf(op, context));
  if (!target.config.keeps_previous()) {
    return Fail(
        Error::kRefused,
        "table {} keeps no previous locations: it is neither rewindable nor order-sensitive",
        Quote(ViewOf(op.getTable())));
  }
  KeysReleased result{context.committed};
  RewindMutable(target.partition, result, context);
  if (context.state.level >= 4) target.partition.watermark = target.partition.sealed_watermark;
  return result;
}

Outcome Handle(wire::SweepKeys::Reader op, Context& context) {
  ASSIGN_OR_RETURN(const Target target, TargetOf(op, context));
  Partition& partition = target.partition;
  const auto type = static_cast<ComparisonType>(op.getWatermark().getType());
  if (op.hasWatermark() && !Takes(partition.type, type))
    return WrongType("watermark", partition.type);
  const bool level_4 = context.state.level >= 4;
  // A tombstone that expired now would let an older row of the load's next part back in.
  if (level_4 && partition.segments.loading())
    return KeysSwept{context.committed, 0, /*loading=*/true};

  std::optional<uint64_t> watermark = partition.watermark;
  if (op.hasWatermark()) {
    const uint64_t bits = op.getWatermark().getBits();
    watermark = type == partition.type ? bits : schema::Widen(bits);
  }
  KeysSwept result{context.committed};
  RETURN_IF_ERROR(
      Reading([&] { result.removed = Sweep(partition, target.config, watermark, context); }));
  partition.watermark = watermark;
  if (op.hasWatermark() && level_4) partition.sealed_watermark = watermark;
  return result;
}

Outcome Handle(wire::DropPartition::Reader op, Context& context) {
  ASSIGN_OR_RETURN(Table* const table, MutableTable(op.getTable(), context));
  ASSIGN_OR_RETURN(const Partition* partition, FindPartition(*table, op.getPartition()));
  context.Visited(partition->segments.by_name().size());
  table->partitions.Erase(op.getPartition());
  return context.committed;
}

}  // namespace epochal::state
