#include "state/state_hash.h"

#include <array>
#include <optional>
#include <vector>

#include "state/upsert/keys/hash_functions.h"
#include "state/upsert/layers/entry_scan.h"

namespace epochal::state {
namespace {

// The hash of one entry, seeded with the hash of its place in the state. The labels are hashed too,
// so they must never change.
class Hash {
 public:
  Hash() = default;
  explicit Hash(uint64_t value) : value_(value) {}

  [[nodiscard]] Hash With(std::string_view label, std::string_view bytes) const {
    return Hash(Mix(bytes, Mix(label, value_)));
  }
  [[nodiscard]] Hash With(std::string_view label, uint64_t number) const {
    return With(label, {reinterpret_cast<const char*>(&number), sizeof(number)});
  }
  template <typename T>
  [[nodiscard]] Hash With(std::string_view label, const std::optional<T>& member) const {
    return member ? With(label, *member) : *this;
  }
  template <typename Number>
  [[nodiscard]] Hash Unless(Number default_value, std::string_view label, Number number) const {
    return number == default_value ? *this : With(label, static_cast<uint64_t>(number));
  }
  [[nodiscard]] Hash UnlessZero(std::string_view label, uint64_t number) const {
    return Unless(uint64_t{0}, label, number);
  }

  uint64_t value() const { return value_; }

 private:
  static uint64_t Mix(std::string_view bytes, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
  }

  uint64_t value_ = 0;
};

uint64_t HashAttributes(Hash owner, const AttributeMap& attributes) {
  uint64_t sum = 0;
  for (const auto& [name, text] : attributes)
    sum += owner.With("attribute", name).With("text", text).value();
  return sum;
}

uint64_t HashViewPartition(Hash hash, const PartitionState& partition) {
  hash = hash.UnlessZero("refreshEpoch", partition.epochs.refresh_epoch)
             .UnlessZero("latestEpoch", partition.epochs.latest_epoch);
  if (!partition.cause.empty()) {
    hash = hash.With("cause", partition.cause->index).With("reason", partition.cause->reason);
  }
  for (const Source& source : partition.sources) {
    hash = hash.With("table", source.table).With("source", source.partition);
  }
  return hash.value();
}

uint64_t HashTask(Hash hash, const TaskInfo& task) {
  hash = hash.With("id", task.id)
             .Unless(TaskStatus::kSuccess, "status", task.status)
             .With("startedAt", task.started_at)
             .With("finishedAt", task.finished_at)
             .With("error", task.error);
  if (task.route) hash = hash.With("route", static_cast<uint64_t>(*task.route));
  return hash.UnlessZero("rebuiltPartitions", task.rebuilt_partitions).value();
}

uint64_t HashRefresh(Hash place, const Refresh& refresh) {
  uint64_t sum = place.Unless(Route::kIncremental, "route", refresh.route)
                     .With("startedAt", refresh.started_at)
                     .UnlessZero("rebuiltPartitions", refresh.rebuilt_partitions)
                     .value();
  for (const auto& [name, pending] : refresh.pending) {
    sum += place.With("pending", name)
               .With("captured", pending.captured)
               .Unless(false, "requested", pending.requested)
               .value();
  }
  return sum;
}

uint64_t HashView(Hash place, const View& view) {
  uint64_t sum = place.Unless(true, "ivm", view.ivm)
                     .Unless(uint64_t{100}, "taskHistory", view.task_history)
                     .Unless(false, "syncWindow", view.sync_window)
                     .With("detail", view.detail)
                     .value();
  for (const Name& table : view.base_tables) sum += place.With("baseTable", table).value();
  for (const Name& table : view.excluded_tables) sum += place.With("excludedTable", table).value();
  for (const auto& [name, partition] : view.partitions) {
    sum += HashViewPartition(place.With("partition", name), partition);
  }
  uint64_t position = 0;
  for (const auto& [order, task] : view.history.tasks()) {
    sum += HashTask(place.With("task", position++), task);
  }
  if (view.refresh) sum += HashRefresh(place.With("refresh", view.refresh->task), *view.refresh);
  return sum + HashAttributes(place, view.attributes);
}

uint64_t HashReport(Hash hash, const Report& report) {
  if (report.consuming) {
    hash = hash.With("consumingSegment", report.consuming->segment)
               .UnlessZero("startOffset", report.consuming->start_offset)
               .UnlessZero("offset", report.consuming->offset);
  }
  const auto& buckets = report.digest.buckets;
  hash = hash.With("buckets", {reinterpret_cast<const char*>(buckets.data()), sizeof(buckets)})
             .UnlessZero("entries", report.digest.entries);
  for (const Report::Segment& segment : report.segments) {
    hash = hash.With("segment", segment.name)
               .UnlessZero("validDocCount", segment.valid_doc_count)
               .With("fingerprint", segment.fingerprint);
  }
  for (const auto& [name, offset] : report.committing)
    hash = hash.With("committing", name).With("offset", offset);
  return hash.Unless(true, "stable", report.stable).value();
}

uint64_t HashSegment(Hash hash, const Segment& segment) {
  if (segment.valid.size() > 0) hash = hash.With("validDocs", segment.valid.Fingerprint());
  if (segment.tombstones.size() > 0)
    hash = hash.With("tombstones", segment.tombstones.Fingerprint());
  return hash.Unless(SegmentState::kSealed, "state", segment.state)
      .UnlessZero("sequence", segment.sequence)
      .UnlessZero("docCount", segment.doc_count)
      .UnlessZero("startOffset", segment.start_offset)
      .UnlessZero("offset", segment.offset)
      .Unless(Next::kBuild, "next", segment.next)
      .value();
}

// The digest is not hashed, because it is derived from the keys.
uint64_t HashPartition(Hash place, const Partition& partition) {
  uint64_t sum = place.With("watermark", partition.watermark)
                     .With("sealedWatermark", partition.sealed_watermark)
                     .With("sealedOffset", partition.sealed_offset)
                     .UnlessZero("outOfOrder", partition.out_of_order)
                     .UnlessZero("reverted", partition.reverted)
                     .UnlessZero("inconsistent", partition.inconsistent)
                     .value();
  for (const auto& report : partition.reports) {
    sum += HashReport(place.With("report", report->index), report->Expand());
  }
  std::vector<uint64_t> segment_places(partition.segments.id_limit());
  partition.segments.ForEach([&](SegmentId id, const Segment& segment) {
    const size_t which = segment.outgoing ? 1 : 0;
    const Hash segment_place(SeedsOf(place.value(), segment.name)[which]);
    segment_places[id] = segment_place.value();
    sum += HashSegment(segment_place, segment) + HashAttributes(segment_place, segment.attributes) +
           segment.ledger->saved.sums[which];
  });
  const auto add = [&](Entry entry, Role role) {
    const uint64_t seed = segment_places[partition.segments.Checked(entry.segment())];
    sum += HashTerm(role == Role::kPrevious ? ~seed : seed, entry.key(), entry.location());
  };
  if (!partition.has_pieces()) {
    ForEachEntry(partition, add);
    return sum;
  }
  for (EntryScan scan(partition, {.source = ScanScope::Source::kUnsaved}); scan.Next();) {
    for (const ScannedEntry& each : scan.entries()) add(each.entry, each.role);
  }
  return sum;
}

uint64_t HashTable(Hash place, const Table& table) {
  const TableConfig& config = table.config;
  Hash hash = place.Unless(ComparisonType::kLong, "comparisonType", config.comparison_type)
                  .Unless(true, "snapshotMetadata", config.snapshot_metadata)
                  .Unless(Health::kHealthy, "health", table.health)
                  .Unless(UpsertMode::kFull, "upsert", config.upsert)
                  .Unless(false, "dropOutOfOrder", config.drop_out_of_order)
                  .Unless(false, "rewindable", config.rewindable)
                  .Unless(Consistency::kRestricted, "consistency", config.consistency)
                  .Unless(uint64_t{1}, "replication", config.replication)
                  .Unless(Parallel::kAllowAlways, "parallel", config.parallel)
                  .UnlessZero("metadataTtl", config.metadata_ttl)
                  .UnlessZero("deletedKeysTtl", config.deleted_keys_ttl);
  if (!table.failed_segment.empty()) hash = hash.With("failedSegment", table.failed_segment);
  uint64_t sum = hash.value() + HashAttributes(place, table.attributes);
  for (const auto& [number, partition] : table.partitions) {
    sum += HashPartition(place.With("partition", number), *partition);
  }
  return sum;
}

}  // namespace

uint64_t PlaceHash(std::string_view table, uint32_t partition) {
  return Hash().With("table", table).With("partition", partition).value();
}

HashSeeds SeedsOf(uint64_t place, std::string_view segment) {
  return {Hash(place).With("segment", segment).value(),
          Hash(place).With("outgoing", segment).value()};
}

uint64_t StateHash(const State& state) {
  uint64_t sum = 0;
  for (const auto& [name, view] : state.views) sum += HashView(Hash().With("view", name), *view);
  for (const auto& [name, table] : state.tables)
    sum += HashTable(Hash().With("table", name), *table);
  return sum;
}

}  // namespace epochal::state
