#include "state/audit.h"

#include <vector>

#include "base/boundaries.h"
#include "base/text.h"

namespace epochal::state {
namespace {

// The counts of the entries that point into one copy of a segment.
struct Tally {
  uint32_t keys = 0;
  uint32_t tombstones = 0;
  uint32_t previous = 0;
};

bool IsInPlace(const KeyMap& map, Entry entry) {
  return map.Find(entry.key(), map.Hash(entry.key())).entry.bytes() == entry.bytes();
}

absl::Status AuditKey(const Partition& partition, Entry entry, std::vector<Tally>& tallies) {
  const Location location = entry.location();
  const Segment& segment = partition.segments[location.segment];
  if (!IsInPlace(partition.keys, entry))
    return Fail(Error::kDamaged, "key {} is misplaced", Quote(entry.key()));
  if (location.doc >= segment.doc_count || !segment.valid.Contains(location.doc) ||
      segment.tombstones.Contains(location.doc) != location.deleted) {
    return Fail(Error::kDamaged, "key {} has doc {} of segment {}, whose bitmaps disagree",
                Quote(entry.key()), location.doc, Quote(segment.name));
  }
  ++tallies[location.segment].keys;
  if (location.deleted) ++tallies[location.segment].tombstones;
  return absl::OkStatus();
}

absl::Status AuditPrevious(const Partition& partition, Entry entry, std::vector<Tally>& tallies) {
  const Location location = entry.location();
  const Segment& segment = partition.segments[location.segment];
  const Entry current = partition.keys.Find(entry.key(), partition.keys.Hash(entry.key())).entry;
  if (!IsInPlace(partition.previous, entry) || !current ||
      !partition.segments[current.segment()].is_mutable() || segment.is_mutable() ||
      location.doc >= segment.doc_count || segment.valid.Contains(location.doc)) {
    return Fail(Error::kDamaged, "key {} has an impossible previous location", Quote(entry.key()));
  }
  ++tallies[location.segment].previous;
  return absl::OkStatus();
}

// Expired keys leave their docs valid, so a segment may have more valid docs than keys.
absl::Status AuditSegment(const Segment& segment, Tally tally) {
  if (segment.key_count == tally.keys && segment.previous_count == tally.previous &&
      segment.valid.size() >= tally.keys && segment.tombstones.size() >= tally.tombstones &&
      segment.tombstones.size() - tally.tombstones <= segment.valid.size() - tally.keys) {
    return absl::OkStatus();
  }
  return Fail(Error::kDamaged, "the counts of segment {} are not those of its {} keys",
              Quote(segment.name), tally.keys);
}

absl::Status AuditPartition(const Partition& partition) {
  const Segments& segments = partition.segments;
  const std::optional<SegmentId> outgoing = segments.outgoing();
  const std::optional<SegmentId> loading = segments.loading();
  if (outgoing && (!loading || segments[*outgoing].name != segments[*loading].name)) {
    return Fail(Error::kDamaged, "nothing replaces the outgoing segment");
  }
  std::vector<Tally> tallies(segments.id_limit());
  absl::Status status;
  partition.keys.ForEach([&](Entry entry) { status.Update(AuditKey(partition, entry, tallies)); });
  partition.previous.ForEach(
      [&](Entry entry) { status.Update(AuditPrevious(partition, entry, tallies)); });
  if (partition.keeps_digest && ComputeDigest(partition) != *partition.digest) {
    status.Update(Fail(Error::kDamaged, "the digest is not that of the keys"));
  }
  segments.ForEach([&](SegmentId id, const Segment& segment) {
    status.Update(AuditSegment(segment, tallies[id]));
  });
  return status;
}

}  // namespace

bool CountsAgree(const State& state) {
  for (const auto& table : state.tables) {
    for (const auto& [number, partition] : table.second->partitions) {
      uint64_t keys_in_pages = 0;
      for (const Page* page : partition->keys.pages()) keys_in_pages += page->shape().keys;
      uint64_t keys_in_segments = 0;
      uint64_t previous_in_segments = 0;
      partition->segments.ForEach([&](SegmentId /*id*/, const Segment& segment) {
        keys_in_segments += segment.key_count;
        previous_in_segments += segment.previous_count;
      });
      if (keys_in_pages != partition->keys.size() || keys_in_segments != keys_in_pages ||
          previous_in_segments != partition->previous.size()) {
        return false;
      }
    }
  }
  return true;
}

absl::Status Audit(const State& state) {
  return Decoding(Error::kDamaged, [&state] {
    if (Dependents::Of(state.views) != state.dependents) {
      return Fail(Error::kDamaged, "the index of base tables is not that of the views");
    }
    for (const auto& [name, table] : state.tables) {
      for (const auto& [number, partition] : table->partitions) {
        const absl::Status status = AuditPartition(*partition);
        if (!status.ok())
          return At(fmt::format("table {}, partition {}", Quote(name), number), status);
      }
    }
    return absl::OkStatus();
  });
}

}  // namespace epochal::state
