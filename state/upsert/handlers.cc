#include "state/upsert/handlers.h"

#include <array>
#include <bit>
#include <cmath>

#include "schema/fail.h"
#include "schema/text.h"
#include "state/upsert/offer.h"

namespace epochal::state {
namespace {

using schema::NumberIf;
using schema::RecordBatch;
using schema::ViewOf;

absl::Status CheckValueType(const RecordBatch& records, ComparisonType type) {
  const bool widens = records.type() == ComparisonType::kLong && type == ComparisonType::kDouble;
  if (records.size() == 0 || records.type() == type || widens) return absl::OkStatus();
  // One fraction makes the whole batch doubles. Name the record that did.
  size_t culprit = 0;
  if (records.type() == ComparisonType::kDouble && type == ComparisonType::kLong) {
    for (size_t i = records.size(); i-- > 0;) {
      const auto number = std::bit_cast<double>(records.value(i).bits);
      if (number != std::trunc(number) || std::abs(number) >= 0x1p63) culprit = i;
    }
  }
  constexpr std::array kExpected = {"64-bit integers", "numbers", "strings"};
  return Fail(Error::kInvalid, "records[{}].value: the table's values are {}", culprit,
              kExpected[static_cast<size_t>(type)]);
}

// The operation's table, if its records, should it have any, are of that table's type.
template <typename Op>
absl::StatusOr<Table*> TableOf(Op op, Context& context) {
  const std::string_view name = ViewOf(op.getTable());
  Cow<Table>* table = context.state.tables.FindMutable(name);
  if (table == nullptr) return NoSuch("table", name, context.state.tables);
  const absl::Status typed = CheckValueType(context.prepared.checked.records, (*table)->type);
  if (!typed.ok()) return typed;
  return &table->Mutable();
}

template <typename Op>
absl::StatusOr<Partition*> PartitionOf(Op op, Context& context) {
  const absl::StatusOr<Table*> table = TableOf(op, context);
  if (!table.ok()) return table.status();
  Cow<Partition>* partition = (*table)->partitions.FindMutable(op.getPartition());
  if (partition == nullptr) return FindPartition(**table, op.getPartition()).status();
  return &partition->Mutable();
}

struct Target {
  Partition& partition;
  SegmentId id;
};

template <typename Op>
absl::StatusOr<Target> SegmentOf(Op op, Context& context) {
  const absl::StatusOr<Partition*> partition = PartitionOf(op, context);
  if (!partition.ok()) return partition.status();
  const absl::StatusOr<SegmentId> id = FindSegment(**partition, ViewOf(op.getSegment()));
  if (!id.ok()) return id.status();
  return Target{**partition, *id};
}

absl::Status CheckNewSegment(const Segments& segments, const Segment& segment) {
  if (segments.by_name().Find(segment.name) != nullptr) {
    return Fail(Error::kExists, "segment {} exists already", Quote(segment.name));
  }
  if (segment.state == SegmentState::kConsuming && segments.consuming()) {
    return Fail(Error::kRefused, "segment {} is still consuming; replace or remove it first",
                Quote(segments[*segments.consuming()].name));
  }
  if (segments.size() >= kMaxSegments) {
    return Fail(Error::kLimit, "a partition holds at most {} segments", kMaxSegments);
  }
  return absl::OkStatus();
}

// Adds the empty segment that `op` names, and its partition if that is new.
template <typename Op>
absl::StatusOr<Target> NewSegment(Op op, SegmentState state, Table& table, uint64_t key_seed) {
  Segment segment;
  segment.name = ViewOf(op.getSegment());
  segment.state = state;
  const Cow<Partition>* known = table.partitions.Find(op.getPartition());
  if (known != nullptr) {
    if (auto status = CheckNewSegment((*known)->segments, segment); !status.ok()) return status;
  } else {
    table.partitions[op.getPartition()] = Cow<Partition>::Make(NewPartition(table, key_seed));
  }
  Partition& partition = table.partitions[op.getPartition()].Mutable();
  segment.sequence =
      NumberIf(op.hasSequence(), op.getSequence()).value_or(partition.segments.NextSequence());
  return Target{partition, partition.segments.Add(std::move(segment))};
}

// Runs Consume or Load on the operation's records, as values of the partition's type.
template <typename Feed>
auto FeedRecords(Feed feed, Target target, const Context& context) {
  const RecordBatch& records = context.prepared.checked.records;
  if (records.type() == target.partition.type || records.size() == 0) {
    return feed(target.partition, target.id, {records, context.prepared.hashes});
  }
  std::vector<uint64_t> values;
  const RecordBatch doubles = records.AsDoubles(values);
  std::vector<RecordHash> hashes;
  HashRecords(doubles, context.state.key_seed, hashes);
  return feed(target.partition, target.id, {doubles, hashes});
}

absl::Status CheckAppend(wire::AddRecords::Reader op, const Segment& segment, size_t records) {
  if (segment.state != SegmentState::kConsuming) {
    return Fail(Error::kRefused, "segment {} is not consuming", Quote(segment.name));
  }
  const uint64_t from = NumberIf(op.hasFromOffset(), op.getFromOffset()).value_or(segment.offset);
  const std::optional<uint64_t> end = NumberIf(op.hasEndOffset(), op.getEndOffset());
  if (from < segment.offset || (end && *end <= segment.offset)) {
    return Fail(Error::kStale, "segment {} is at offset {} already; resume from there",
                Quote(segment.name), segment.offset);
  }
  if (from > segment.offset) {
    return Fail(Error::kRefused, "fromOffset {} would skip records: segment {} is at offset {}",
                from, Quote(segment.name), segment.offset);
  }
  if (records > kMaxCount - segment.doc_count) {
    return Fail(Error::kLimit, "a segment holds at most {} docs; start another", kMaxCount);
  }
  return absl::OkStatus();
}

}  // namespace

Outcome Handle(wire::CreateTable::Reader op, Context& context) {
  const std::string_view name = ViewOf(op.getTable());
  if (context.state.tables.Find(name) != nullptr) {
    return Fail(Error::kExists, "table {} exists already", Quote(name));
  }
  Table& table = context.state.tables[name].Mutable();
  table.type = static_cast<ComparisonType>(op.getComparisonType());
  table.snapshot_metadata = op.getSnapshotMetadata();
  return context.committed;
}

Outcome Handle(wire::DropTable::Reader op, Context& context) {
  if (const auto table = TableOf(op, context); !table.ok()) return table.status();
  context.state.tables.Erase(ViewOf(op.getTable()));
  return context.committed;
}

Outcome Handle(wire::StartConsuming::Reader op, Context& context) {
  const absl::StatusOr<Table*> table = TableOf(op, context);
  if (!table.ok()) return table.status();
  if ((*table)->health != Health::kHealthy) {
    return Fail(Error::kTableFailed,
                "table {} failed to offload segment {}; drop it and load it again",
                Quote(ViewOf(op.getTable())), Quote((*table)->failed_segment));
  }
  const auto target = NewSegment(op, SegmentState::kConsuming, **table, context.state.key_seed);
  if (!target.ok()) return target.status();
  Segment& segment = target->partition.segments.Mutable(target->id);
  segment.start_offset = segment.offset = op.getStartOffset();
  return context.committed;
}

Outcome Handle(wire::AddRecords::Reader op, Context& context) {
  const absl::StatusOr<Target> target = SegmentOf(op, context);
  if (!target.ok()) return target.status();
  Segment& segment = target->partition.segments.Mutable(target->id);
  const size_t records = context.prepared.checked.records.size();
  if (auto status = CheckAppend(op, segment, records); !status.ok()) return status;
  segment.offset =
      NumberIf(op.hasEndOffset(), op.getEndOffset()).value_or(segment.offset + records);
  return RecordsAdded{context.committed, FeedRecords(Consume, *target, context)};
}

Outcome Handle(wire::AddSegment::Reader op, Context& context) {
  const absl::StatusOr<Table*> table = TableOf(op, context);
  if (!table.ok()) return table.status();
  const auto target = NewSegment(op, SegmentState::kSealed, **table, context.state.key_seed);
  if (!target.ok()) return target.status();
  FeedRecords(Load, *target, context);
  return context.committed;
}

Outcome Handle(wire::ReplaceSegment::Reader op, Context& context) {
  const absl::StatusOr<Target> outgoing = SegmentOf(op, context);
  if (!outgoing.ok()) return outgoing.status();
  Partition& partition = outgoing->partition;
  Segment copy;
  copy.name = partition.segments[outgoing->id].name;
  copy.sequence = partition.segments[outgoing->id].sequence;
  FeedRecords(Load, {partition, partition.segments.Add(std::move(copy))}, context);
  return KeysReleased{context.committed, Release(partition, outgoing->id, context.scanned_bytes)};
}

Outcome Handle(wire::RemoveSegment::Reader op, Context& context) {
  const absl::StatusOr<Target> target = SegmentOf(op, context);
  if (!target.ok()) return target.status();
  return KeysReleased{context.committed,
                      Release(target->partition, target->id, context.scanned_bytes)};
}

Outcome Handle(wire::TakeSnapshot::Reader op, Context& context) {
  const absl::StatusOr<Partition*> found = PartitionOf(op, context);
  if (!found.ok()) return found.status();
  Partition& partition = **found;
  if (!partition.keeps_digest) return NoDigest(ViewOf(op.getTable()));
  auto& reports = partition.reports;
  reports.push_back(std::make_shared<Report>(MakeReport(partition, context.committed.index)));
  if (reports.size() > kReportsKept) reports.erase(reports.begin());
  context.scanned_bytes += partition.keys.size() * sizeof(uint64_t);  // For the fingerprints.
  return SnapshotTaken{context.committed, reports.back()};
}

Outcome Handle(wire::OffloadFailure::Reader op, Context& context) {
  const absl::StatusOr<Table*> found = TableOf(op, context);
  if (!found.ok()) return found.status();
  Table& table = **found;
  if (table.failed_segment.empty()) table.failed_segment = ViewOf(op.getSegment());
  table.health = Health::kFailed;
  return context.committed;
}

}  // namespace epochal::state
