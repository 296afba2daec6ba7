#include "state/upsert/partition.h"

#include <bit>

#include "state/upsert/hash_functions.h"

namespace epochal::state {
namespace {

Value CopyValue(ComparisonType type, schema::RawValue value) {
  if (type == ComparisonType::kLong) return static_cast<int64_t>(value.bits);
  if (type == ComparisonType::kDouble) return std::bit_cast<double>(value.bits);
  return std::string(value.text);
}

}  // namespace

uint64_t Release(Partition& partition, SegmentId id, uint64_t& scanned_bytes) {
  const uint64_t before = partition.keys.size();
  scanned_bytes += partition.keys.RemoveIf(partition.segments[id].key_count, [&](Entry entry) {
    if (entry.segment() != id) return false;
    const Location location = entry.location();
    if (partition.keeps_digest && !location.deleted) {
      const KeyHash hash{.plain = PlainHash(entry.key())};
      KeyDigest& digest = partition.digest.Mutable();
      digest.buckets[hash.bucket()] ^= Contribution(hash.plain, partition.type, location.value);
      --digest.entries;
    }
    return true;
  });
  partition.segments.Remove(id);
  return before - partition.keys.size();
}

Report MakeReport(const Partition& partition, uint64_t index) {
  Report report{index, std::nullopt, *partition.digest, {}};
  for (const auto& [name, id] : partition.segments.by_name()) {
    const Segment& segment = partition.segments[id];
    if (segment.state == SegmentState::kConsuming) {
      report.consuming = {name, segment.start_offset, segment.offset};
    } else {
      report.segments.push_back({name, segment.valid.size(), segment.valid.Fingerprint()});
    }
  }
  return report;
}

PartitionInfo Describe(const Partition& partition) {
  PartitionInfo info{partition.keys.size(), std::nullopt, partition.out_of_order, {}, {}};
  if (partition.watermark) info.watermark = CopyValue(partition.type, {*partition.watermark, {}});
  for (const auto& [name, id] : partition.segments.by_name()) {
    info.segments.push_back(Describe(partition.segments[id]));
  }
  for (const auto& report : partition.reports) info.reports.push_back(*report);
  return info;
}

std::optional<KeyLocation> FindKey(const Partition& partition, std::string_view key) {
  const Entry entry = partition.keys.Find(key, partition.keys.Hash(key)).entry;
  if (!entry) return std::nullopt;
  const Location location = entry.location();
  return KeyLocation{partition.segments[location.segment].name, location.doc,
                     CopyValue(partition.type, location.value), location.deleted};
}

}  // namespace epochal::state
