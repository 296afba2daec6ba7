// The operations on a whole partition.
#include "schema/fail.h"
#include "schema/text.h"
#include "state/upsert/handlers.h"
#include "state/upsert/lookup.h"
#include "state/upsert/release.h"

namespace epochal::state {

using schema::ViewOf;

Outcome Handle(wire::TakeSnapshot::Reader op, Context& context) {
  ASSIGN_OR_RETURN(const Target target, TargetOf(op, context));
  Partition& partition = target.partition;
  if (!partition.keeps_digest) return NoDigest(ViewOf(op.getTable()));
  auto& reports = partition.reports;
  reports.push_back(std::make_shared<Report>(MakeReport(partition, context.committed.index)));
  if (reports.size() > kReportsKept) reports.erase(reports.begin());
  context.scanned_bytes += partition.keys.size() * sizeof(uint64_t);  // For the fingerprints.
  return SnapshotTaken{context.committed, reports.back()};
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
