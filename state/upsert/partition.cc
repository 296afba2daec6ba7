#include "state/upsert/partition.h"

#include <array>
#include <bit>
#include <tuple>

#include "state/upsert/hash_functions.h"

namespace epochal::state {
namespace {

using schema::RawValue;

// Records go through the map this many at a time, so that their cache misses overlap.
constexpr size_t kWindow = 128;

template <ComparisonType kType>
auto Comparable(RawValue value) {
  if constexpr (kType == ComparisonType::kLong) return static_cast<int64_t>(value.bits);
  if constexpr (kType == ComparisonType::kDouble) return std::bit_cast<double>(value.bits);
  if constexpr (kType == ComparisonType::kString) return value.text;
}

Value CopyValue(ComparisonType type, RawValue value) {
  if (type == ComparisonType::kLong) return Comparable<ComparisonType::kLong>(value);
  if (type == ComparisonType::kDouble) return Comparable<ComparisonType::kDouble>(value);
  return std::string(value.text);
}

template <ComparisonType kType>
void RaiseWatermark(Partition& partition, const schema::RecordBatch& records) {
  if (kType == ComparisonType::kString || records.size() == 0) return;
  RawValue highest{partition.watermark.value_or(records.value(0).bits), {}};
  for (size_t i = 0; i < records.size(); ++i) {
    const RawValue value = records.value(i);
    if (Comparable<kType>(value) > Comparable<kType>(highest)) highest = value;
  }
  partition.watermark = highest.bits;
}

// A doc that has lost its key.
struct Vacated {
  SegmentId segment;
  uint32_t doc;
  bool deleted;
};

void Invalidate(Segments& segments, Vacated vacated) {
  Segment& segment = segments.Mutable(vacated.segment);
  --segment.key_count;
  segment.valid.Remove(vacated.doc);
  if (vacated.deleted) segment.tombstones.Remove(vacated.doc);
}

// Offers each record to its key, in order. `wins_tie` is asked about the segment that has the key
// at an equal value. Returns how many records lost.
template <ComparisonType kType, typename WinsTie>
uint64_t Offer(Partition& partition, SegmentId id, Batch batch, const WinsTie& wins_tie) {
  const schema::RecordBatch& records = batch.records;
  KeyMap& keys = partition.keys;
  Segment& segment = partition.segments.Mutable(id);
  KeyDigest* digest = partition.keeps_digest ? &partition.digest.Mutable() : nullptr;
  uint64_t lost = 0;

  for (size_t begin = 0; begin < records.size(); begin += kWindow) {
    const auto window = batch.hashes.subspan(begin, std::min(kWindow, records.size() - begin));
    for (const RecordHash& hash : window) keys.PageFor(hash.key).PrefetchSlots(hash.key);
    for (const RecordHash& hash : window) keys.PageFor(hash.key).PrefetchEntry(hash.key);

    std::array<Vacated, kWindow> vacated;
    size_t vacated_count = 0;
    for (size_t i = begin; i < begin + window.size(); ++i) {
      const RecordHash& hash = batch.hashes[i];
      const std::string_view key = records.key(i);
      const Location location{records.value(i), id,
                              records.named_doc(i).value_or(segment.doc_count), records.deleted(i)};
      segment.doc_count = location.doc + 1;

      const KeyMap::Found found = keys.Find(key, hash.key);
      uint64_t change = location.deleted ? 0 : hash.contribution;
      int entries = location.deleted ? 0 : 1;
      if (found.entry) {
        const Location old = found.entry.location();
        const auto order = Comparable<kType>(location.value) <=> Comparable<kType>(old.value);
        if (order < 0 || (order == 0 && !wins_tie(old.segment))) {
          ++lost;
          continue;
        }
        vacated[vacated_count++] = {old.segment, old.doc, old.deleted};
        if (!old.deleted) {
          change ^= Contribution(hash.key.plain, kType, old.value);
          --entries;
        }
      }
      keys.Set(found, key, hash.key, location);
      ++segment.key_count;
      segment.valid.Add(location.doc);
      if (location.deleted) segment.tombstones.Add(location.doc);
      if (digest != nullptr) {
        digest->buckets[hash.key.bucket()] ^= change;
        digest->entries += entries;
      }
    }
    // Scattered over the bitmaps, these too overlap best in a loop of their own.
    for (size_t i = 0; i < vacated_count; ++i) Invalidate(partition.segments, vacated[i]);
  }
  RaiseWatermark<kType>(partition, records);
  return lost;
}

template <typename WinsTie>
uint64_t OfferAll(Partition& partition, SegmentId id, Batch batch, const WinsTie& wins_tie) {
  if (partition.type == ComparisonType::kLong) {
    return Offer<ComparisonType::kLong>(partition, id, batch, wins_tie);
  }
  if (partition.type == ComparisonType::kDouble) {
    return Offer<ComparisonType::kDouble>(partition, id, batch, wins_tie);
  }
  return Offer<ComparisonType::kString>(partition, id, batch, wins_tie);
}

}  // namespace

uint64_t Consume(Partition& partition, SegmentId id, Batch batch) {
  const uint64_t lost = OfferAll(partition, id, batch, [](SegmentId /*holder*/) { return true; });
  partition.out_of_order += lost;
  return lost;
}

void Load(Partition& partition, SegmentId id, Batch batch) {
  const Segments& segments = partition.segments;
  OfferAll(partition, id, batch, [&segments, id](SegmentId holder) {
    return std::tie(segments[id].sequence, segments[id].name) >=
           std::tie(segments[holder].sequence, segments[holder].name);
  });
}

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
