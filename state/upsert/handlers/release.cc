#include "state/upsert/handlers/release.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "state/upsert/keys/hash_functions.h"

namespace epochal::state {
namespace {

// Scanning this many bytes takes as long as removing a key, or moving a byte of one to a new page.
constexpr uint64_t kScanPerRemoval = 128;
constexpr uint64_t kScanPerMovedByte = 2;

void LeaveDigest(Partition& partition, Entry entry) {
  if (!partition.keeps_digest) return;
  KeyDigest& digest = partition.digest.Mutable();
  digest.entries -= Toggle(digest, entry.key(), partition.type, entry.location());
}

// Takes a key that is about to be removed out of the digest, and drops its previous location.
// Returns whether it had one.
bool Retire(Partition& partition, Entry entry) {
  LeaveDigest(partition, entry);
  KeyMap& previous = partition.previous;
  if (previous.size() == 0 || !partition.segments[entry.segment()].is_mutable()) return false;
  const KeyMap::Found found = previous.Find(entry.key(), previous.Hash(entry.key()));
  if (!found.entry) return false;
  --partition.segments.Mutable(found.entry.segment()).previous_count;
  previous.Erase(found);
  return true;
}

void Compact(KeyMap& map, Context& context) {
  context.scanned_bytes += map.Compact() * kScanPerMovedByte;
}

// Counts a previous location, which has just become its key's current one, as that.
void Restore(Partition& partition, std::string_view key, const Location& location, DocLog* log) {
  LowerFloors(partition, location.value.bits, location.deleted);
  Segment& segment = partition.segments.Mutable(location.segment);
  --segment.previous_count;
  ++segment.key_count;
  if (log != nullptr)
    log->Added(partition.segments, location.segment, location.doc, location.deleted);
  segment.valid.Add(location.doc);
  if (location.deleted) segment.tombstones.Add(location.doc);
  if (partition.keeps_digest) {
    KeyDigest& digest = partition.digest.Mutable();
    digest.entries += Toggle(digest, key, partition.type, location);
  }
}

// Takes the keys of the `doomed` segments back to their previous locations, and returns how many
// had one. Both maps place a key by the same hash, so the lookups go through page after page.
template <typename Predicate>
uint64_t Revert(Partition& partition, const Predicate& doomed, Context& context) {
  if (std::ranges::none_of(partition.segments.mutable_ids(), doomed)) return 0;
  const uint64_t before = partition.previous.size();
  context.scanned_bytes += before * kScanPerRemoval;
  context.scanned_bytes += partition.previous.RemoveIf(before, [&](Entry older) {
    const KeyHash hash = partition.keys.Hash(older.key());
    const KeyMap::Found found = partition.keys.Find(older.key(), hash);
    if (!found.entry || !doomed(found.entry.segment())) return false;
    LeaveDigest(partition, found.entry);
    partition.keys.Set(found, older.key(), hash, older.location());
    Restore(partition, older.key(), older.location(), context.docs());
    return true;
  });
  return before - partition.previous.size();
}

// Reverts or removes the keys of the segments that are `doomed`; `keys` is their number. The caller
// must update those segments' docs and counts. Returns how many keys had a previous location.
template <typename Predicate>
uint64_t Evict(Partition& partition, uint64_t keys, const Predicate& doomed, bool revert,
               KeysReleased& result, Context& context) {
  const uint64_t reverted = revert && keys > 0 ? Revert(partition, doomed, context) : 0;
  uint64_t had_previous = reverted;
  context.scanned_bytes += partition.keys.RemoveIf(keys - reverted, [&](Entry entry) {
    if (!doomed(entry.segment())) return false;
    had_previous += Retire(partition, entry) ? 1 : 0;
    return true;
  });
  context.scanned_bytes += keys * kScanPerRemoval;
  if (keys > 0) Compact(partition.keys, context);
  if (had_previous > 0) Compact(partition.previous, context);
  result.reverted += reverted;
  result.removed += keys - reverted;
  return had_previous;
}

// Whether a value lies below `watermark - ttl`. None does if the TTL is off.
bool IsBelow(ComparisonType type, uint64_t bits, uint64_t watermark, uint64_t ttl) {
  if (ttl == 0) return false;
  if (type == ComparisonType::kDouble) {
    return std::bit_cast<double>(bits) <
           std::bit_cast<double>(watermark) - static_cast<double>(ttl);
  }
  return static_cast<int64_t>(bits) < static_cast<int64_t>(watermark) && watermark - bits > ttl;
}

}  // namespace

void Release(Partition& partition, const TableConfig& config, SegmentId id, KeysReleased& result,
             Context& context) {
  Segments& segments = partition.segments;
  const SegmentId second = segments.loading() == id ? segments.outgoing().value_or(id) : id;
  const auto goes = [id, second](SegmentId in) { return in == id || in == second; };
  const auto sum = [&](uint32_t Segment::*count) {
    return uint64_t{segments[id].*count} + (second != id ? segments[second].*count : 0);
  };
  // Drop the previous locations first, so that no key is reverted into a copy being released.
  if (const uint64_t previous = sum(&Segment::previous_count); previous > 0) {
    context.scanned_bytes += partition.previous.RemoveIf(
        previous, [&goes](Entry entry) { return goes(entry.segment()); });
    Compact(partition.previous, context);
  }
  const bool revert = config.consistency == Consistency::kProtected ||
                      (config.consistency == Consistency::kRestricted && context.state.level >= 4);
  const uint64_t had_previous =
      Evict(partition, sum(&Segment::key_count), goes, revert, result, context);
  if (revert) {
    partition.reverted += had_previous;
  } else if (config.order_sensitive()) {
    partition.inconsistent += had_previous;
    result.inconsistent += had_previous;
  }
  const auto remove = [&](SegmentId copy) {
    if (DocLog* log = context.docs()) log->RemovedAll(segments, copy);
    segments.Remove(copy);
  };
  remove(id);
  if (second != id) remove(second);
}

void RewindMutable(Partition& partition, KeysReleased& result, Context& context) {
  const std::vector<SegmentId> ids = partition.segments.mutable_ids();
  uint64_t keys = 0;
  for (const SegmentId id : ids) keys += partition.segments[id].key_count;
  const auto is_mutable = [&partition](SegmentId id) {
    return partition.segments[id].is_mutable();
  };
  Evict(partition, keys, is_mutable, /*revert=*/true, result, context);
  for (const SegmentId id : ids) {
    if (DocLog* log = context.docs()) log->RemovedAll(partition.segments, id);
    Segment& segment = partition.segments.Mutable(id);
    segment.offset = segment.start_offset;
    segment.doc_count = segment.key_count = 0;
    segment.valid = segment.tombstones = DocSet();
  }
}

uint64_t Sweep(Partition& partition, const TableConfig& config, Context& context) {
  if (!partition.watermark || (config.metadata_ttl == 0 && config.deleted_keys_ttl == 0)) return 0;
  const uint64_t watermark = *partition.watermark;
  if (const std::optional<ValueFloors> floors = partition.floors;
      floors && !IsBelow(partition.type, floors->any, watermark, config.metadata_ttl) &&
      !IsBelow(partition.type, floors->tombstone, watermark, config.deleted_keys_ttl)) {
    return 0;
  }
  const uint64_t highest = partition.type == ComparisonType::kDouble
                               ? std::bit_cast<uint64_t>(std::numeric_limits<double>::infinity())
                               : std::numeric_limits<int64_t>::max();
  partition.floors = {highest, highest};
  const uint64_t before = partition.keys.size();
  context.scanned_bytes += partition.keys.RemoveIf(before, [&](Entry entry) {
    const Location at = entry.location();
    const bool expired = IsBelow(partition.type, at.value.bits, watermark, config.metadata_ttl);
    if (!expired && !(at.deleted &&
                      IsBelow(partition.type, at.value.bits, watermark, config.deleted_keys_ttl))) {
      LowerFloors(partition, at.value.bits, at.deleted);
      return false;
    }
    Retire(partition, entry);
    Segment& segment = partition.segments.Mutable(at.segment);
    --segment.key_count;
    if (!expired) {
      if (DocLog* log = context.docs()) log->Removed(partition.segments, at.segment, at.doc);
      segment.valid.Remove(at.doc);
      segment.tombstones.Remove(at.doc);
    }
    return true;
  });
  const uint64_t removed = before - partition.keys.size();
  context.scanned_bytes += removed * kScanPerRemoval;
  Compact(partition.keys, context);
  Compact(partition.previous, context);
  return removed;
}

}  // namespace epochal::state
