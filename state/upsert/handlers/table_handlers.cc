// A table's settings and health.
#include <map>

#include "base/boundaries.h"
#include "base/text.h"
#include "schema/combinations.h"
#include "state/mv/invalidation.h"
#include "state/upsert/handlers/handlers.h"
#include "state/upsert/layers/settle.h"
#include "state/upsert/lookup.h"

namespace epochal::state {
namespace {

using schema::ViewOf;

template <typename Change>
void ChangePartitions(Table& table, Context& context, const Change& change) {
  context.Visited(table.partitions.size());
  const auto before = table.partitions;
  for (const auto& entry : before) change(table.partitions[entry.first].Mutable());
}

KeyDigest ScanDigest(const Partition& partition, Context& context) {
  context.scanned_bytes += partition.key_count * 4 * Entry::kHeadBytes;
  return ComputeDigest(partition);
}

absl::Status CheckTotals(wire::ConfirmRebuild::Reader op, const Table& table, Context& context) {
  std::map<uint32_t, uint64_t> expected;
  for (const auto entry : op.getDigests()) {
    if (const auto parsed = schema::DigestEntryOf(entry)) expected.insert(*parsed);
  }
  for (const auto& [number, partition] : table.partitions) {
    if (expected.contains(number)) continue;
    return Fail(Error::kRefused, "digests: partition {} is not listed", number);
  }
  for (const auto& [number, wanted] : expected) {
    uint64_t total = 0;
    if (const Cow<Partition>* found = table.partitions.Find(number)) {
      const Partition& partition = **found;
      if (partition.keys_lost) continue;
      total = partition.keeps_digest ? partition.digest->total()
                                     : ScanDigest(partition, context).total();
    }
    if (total == wanted) continue;
    return Fail(Error::kRefused,
                "partition {} has the digest {:016x}, not {:016x}; add the segments that the "
                "report lists{}",
                number, total, wanted,
                table.config.metadata_ttl > 0 ? ", and sweep as was swept before it" : "");
  }
  return absl::OkStatus();
}

}  // namespace

Outcome Handle(wire::CreateTable::Reader op, Context& context) {
  const std::string_view name = ViewOf(op.getTable());
  if (context.state.tables.Find(name) != nullptr) {
    return Fail(Error::kExists, "table {} exists already", Quote(name));
  }
  const wire::Parallel parallel =
      op.hasParallel() ? op.getParallel().getValue() : schema::DefaultParallel(op);
  context.state.tables[name].Mutable().config = ConfigOf(op, parallel);
  return context.committed;
}

Outcome Handle(wire::DropTable::Reader op, Context& context) {
  ASSIGN_OR_RETURN(const Table* table, FindTable(context.state, ViewOf(op.getTable())));
  context.Visited(table->partitions.size());
  context.state.tables.Erase(ViewOf(op.getTable()));
  TellOfDroppedTable(ViewOf(op.getTable()), context);
  return context.committed;
}

Outcome Handle(wire::AlterTable::Reader op, Context& context) {
  ASSIGN_OR_RETURN(Table* const table, MutableTable(op.getTable(), context));
  TableConfig config = table->config;
  if (op.hasConsistency())
    config.consistency = static_cast<Consistency>(op.getConsistency().getValue());
  if (op.hasReplication()) config.replication = op.getReplication().getValue();
  if (op.hasParallel()) config.parallel = static_cast<Parallel>(op.getParallel().getValue());
  if (op.hasMetadataTtl()) config.metadata_ttl = op.getMetadataTtl().getValue();
  if (op.hasDeletedKeysTtl()) config.deleted_keys_ttl = op.getDeletedKeysTtl().getValue();
  if (op.hasSnapshotMetadata()) config.snapshot_metadata = op.getSnapshotMetadata().getValue();
  RETURN_IF_ERROR(
      schema::CheckTtls(config.comparison_type, config.metadata_ttl, config.deleted_keys_ttl));

  if (config.snapshot_metadata != table->config.snapshot_metadata) {
    Table changed = *table;  // The table stays as it is if a run cannot be read.
    RETURN_IF_ERROR(Reading([&] {
      ChangePartitions(changed, context, [&](Partition& partition) {
        partition.keeps_digest = config.snapshot_metadata;
        partition.digest = {};
        if (partition.keeps_digest) partition.digest.Mutable() = ScanDigest(partition, context);
        if (partition.layered()) ShareOutDigest(partition);
      });
    }));
    *table = std::move(changed);
  }
  table->config = config;
  return context.committed;
}

Outcome Handle(wire::OffloadFailure::Reader op, Context& context) {
  ASSIGN_OR_RETURN(Table* const table, MutableTable(op.getTable(), context));
  if (table->failed_segment.empty()) table->failed_segment = ViewOf(op.getSegment());
  table->health = Health::kFailed;
  return context.committed;
}

Outcome Handle(wire::RebuildTable::Reader op, Context& context) {
  ASSIGN_OR_RETURN(Table* const table, MutableTable(op.getTable(), context));
  if (table->health == Health::kHealthy) {
    return Fail(Error::kRefused, "table {} is healthy; only one that has failed is rebuilt",
                Quote(ViewOf(op.getTable())));
  }
  ChangePartitions(*table, context, [&](Partition& partition) {
    partition.reports = std::exchange(partition, NewPartition(table->config, context.state.key_seed,
                                                              context.state.page_memory))
                            .reports;
  });
  table->health = Health::kRebuilding;
  return context.committed;
}

Outcome Handle(wire::ConfirmRebuild::Reader op, Context& context) {
  ASSIGN_OR_RETURN(Table* const table, MutableTable(op.getTable(), context));
  if (table->health != Health::kRebuilding) {
    return Fail(Error::kRefused, "table {} is not rebuilding{}", Quote(ViewOf(op.getTable())),
                table->health == Health::kFailed ? "; start with rebuildTable" : "");
  }
  for (const auto& [number, partition] : table->partitions) {
    const std::optional<SegmentId> loading = partition->segments.loading();
    if (!loading) continue;
    return Fail(Error::kRefused, "segment {} of partition {} is still loading",
                Quote(partition->segments[*loading].name), number);
  }
  absl::Status totals;
  if (!op.hasForce()) RETURN_IF_ERROR(Reading([&] { totals = CheckTotals(op, *table, context); }));
  RETURN_IF_ERROR(totals);
  context.Visited(table->partitions.size());
  table->health = Health::kHealthy;
  table->failed_segment.clear();
  return context.committed;
}

}  // namespace epochal::state
