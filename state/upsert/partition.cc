#include "state/upsert/partition.h"

#include <algorithm>
#include <bit>

#include "state/upsert/keys/hash_functions.h"
#include "state/upsert/keys/key_window.h"

namespace epochal::state {
namespace {

Value CopyValue(ComparisonType type, schema::RawValue value) {
  if (type == ComparisonType::kLong) return static_cast<int64_t>(value.bits);
  if (type == ComparisonType::kDouble) return std::bit_cast<double>(value.bits);
  return std::string(value.text);
}

}  // namespace

std::optional<uint64_t> ResumeOffset(const Partition& partition) {
  std::optional<uint64_t> furthest = partition.sealed_offset;
  for (const SegmentId id : partition.segments.mutable_ids()) {
    const Segment& segment = partition.segments[id];
    if (segment.state == SegmentState::kConsuming) return segment.offset;
    furthest = std::max(furthest.value_or(0), segment.offset);
  }
  return furthest;
}

Partition NewPartition(const TableConfig& config, uint64_t key_seed,
                       const std::shared_ptr<PageMemory>& memory) {
  Partition partition;
  partition.type = config.comparison_type;
  partition.keeps_digest = config.snapshot_metadata;
  const bool strings = partition.type == ComparisonType::kString;
  partition.keys = KeyMap(strings, key_seed, memory);
  if (config.keeps_previous()) partition.previous = KeyMap(strings, key_seed, memory);
  return partition;
}

KeyDigest ComputeDigest(const Partition& partition) {
  KeyDigest digest;
  partition.keys.ForEach([&](Entry entry) {
    digest.entries += Toggle(digest, entry.key(), partition.type, entry.location());
  });
  return digest;
}

void LowerFloors(Partition& partition, uint64_t value_bits, bool deleted) {
  if (!partition.floors) return;
  const auto lower = [&](uint64_t& floor) {
    const bool below = partition.type == ComparisonType::kDouble
                           ? std::bit_cast<double>(value_bits) < std::bit_cast<double>(floor)
                           : static_cast<int64_t>(value_bits) < static_cast<int64_t>(floor);
    if (below) floor = value_bits;
  };
  lower(partition.floors->any);
  if (deleted) lower(partition.floors->tombstone);
}

Entry FindPrevious(const Partition& partition, std::string_view key) {
  if (partition.previous.size() == 0) return {};
  return partition.previous.Find(key, partition.previous.Hash(key)).entry;
}

std::vector<uint32_t> DocsToReload(SegmentId id, const Segment& segment, const KeyMap& previous) {
  std::vector<uint32_t> docs = ListDocs(segment, /*with_tombstones=*/true);
  if (segment.previous_count == 0) return docs;
  previous.ForEach([&](Entry entry) {
    if (entry.segment() == id) docs.push_back(entry.location().doc);
  });
  std::sort(docs.begin(), docs.end());
  return docs;
}

PartitionInfo Describe(const Partition& partition) {
  PartitionInfo info;
  info.key_count = partition.keys.size();
  if (partition.watermark) info.watermark = CopyValue(partition.type, {*partition.watermark, {}});
  if (partition.sealed_watermark) {
    info.sealed_watermark = CopyValue(partition.type, {*partition.sealed_watermark, {}});
  }
  info.sealed_offset = partition.sealed_offset;
  info.resume_offset = ResumeOffset(partition);
  info.out_of_order = partition.out_of_order;
  info.reverted = partition.reverted;
  info.inconsistent = partition.inconsistent;
  partition.segments.ForEach([&info](SegmentId /*id*/, const Segment& segment) {
    (segment.outgoing ? info.outgoing.emplace() : info.segments.emplace_back()) = Describe(segment);
  });
  for (const auto& report : partition.reports) info.reports.push_back(report->Expand());
  return info;
}

KeyLocation Describe(const Partition& partition, const Location& location) {
  KeyLocation described;
  DescribeInto(partition, location, described);
  return described;
}

void DescribeInto(const Partition& partition, const Location& location, KeyLocation& out) {
  const Segment& segment = partition.segments[location.segment];
  out.segment = segment.name;
  out.doc = location.doc;
  auto* const text = std::get_if<std::string>(&out.value);
  if (text != nullptr && partition.type == ComparisonType::kString) {
    *text = location.value.text;
  } else {
    out.value = CopyValue(partition.type, location.value);
  }
  out.deleted = location.deleted;
  out.outgoing = segment.outgoing;
}

std::optional<KeyLocation> FindKey(const Partition& partition, std::string_view key) {
  const Entry entry = partition.keys.Find(key, partition.keys.Hash(key)).entry;
  if (!entry) return std::nullopt;
  return Describe(partition, entry.location());
}

void FindKeys(const Partition& partition, std::span<const std::string_view> keys,
              KeyVisitor found) {
  std::array<RecordHash, KeyProbe::kMaxSize> hashes;
  KeyLocation location;
  while (!keys.empty()) {
    const size_t size = std::min(keys.size(), hashes.size());
    for (size_t i = 0; i < size; ++i) hashes[i].key = partition.keys.Hash(keys[i]);
    const KeyProbe probe(partition.keys, std::span(hashes).first(size), keys[0].size());
    for (size_t i = 0; i < size; ++i) {
      const Entry entry = probe.Find(i, keys[i]).entry;
      if (entry) DescribeInto(partition, entry.location(), location);
      found(entry ? &location : nullptr);
    }
    keys = keys.subspan(size);
  }
}

}  // namespace epochal::state
