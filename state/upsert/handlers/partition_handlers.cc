// The operations on a whole partition.
#include "base/errors.h"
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
  if (context.prepared.detail == Detail::kNone) return context.committed;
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
  RewindMutable(target.partition, result, context.scanned_bytes);
  return result;
}

Outcome Handle(wire::SweepKeys::Reader op, Context& context) {
  ASSIGN_OR_RETURN(const Target target, TargetOf(op, context));
  Partition& partition = target.partition;
  if (op.hasWatermark()) {
    const auto type = static_cast<ComparisonType>(op.getWatermark().getType());
    if (!Takes(partition.type, type)) return WrongType("watermark", partition.type);
    const uint64_t bits = op.getWatermark().getBits();
    partition.watermark = type == partition.type ? bits : schema::Widen(bits);
  }
  return KeysSwept{context.committed, Sweep(partition, target.config, context.scanned_bytes)};
}

}  // namespace epochal::state
