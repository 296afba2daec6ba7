// Removals from a partition that has no layers. Each takes a pass over the keys.
#include "state/upsert/handlers/removal.h"
#include "state/upsert/keys/hash_functions.h"

namespace epochal::state {
namespace {

void LeaveDigest(Partition& partition, Entry entry) {
  if (!partition.keeps_digest) return;
  KeyDigest& digest = partition.digest.Mutable();
  digest.entries -= Toggle(digest, entry.key(), partition.type, entry.location());
}

// Drops the previous location of a key that is about to be removed. Returns whether it had one.
bool DropPrevious(Partition& partition, Entry entry) {
  KeyMap& previous = partition.previous;
  if (previous.size() == 0 || !partition.segments[entry.segment()].is_mutable()) return false;
  const KeyMap::Found found = previous.Find(entry.key(), previous.Hash(entry.key()));
  if (!found.entry) return false;
  CountPrevious(partition, -1, entry.key(), found.entry.location());
  previous.Erase(found);
  return true;
}

void Compact(KeyMap& map, Context& context) {
  context.scanned_bytes += map.Compact() * kScanPerMovedByte;
}

// Takes the doomed keys back to their previous locations, and returns how many had one. Both maps
// place a key by the same hash, so the lookups go through page after page.
uint64_t RevertInMaps(Partition& partition, Doomed doomed, Context& context) {
  const auto is_doomed = [doomed](SegmentId id) { return doomed.Has(id); };
  if (std::ranges::none_of(partition.segments.mutable_ids(), is_doomed)) return 0;
  const uint64_t before = partition.previous.size();
  context.scanned_bytes += before * kScanPerRemoval;
  context.scanned_bytes += partition.previous.RemoveIf(before, [&](Entry older) {
    const KeyHash hash = partition.keys.Hash(older.key());
    const KeyMap::Found found = partition.keys.Find(older.key(), hash);
    if (!found.entry || !doomed.Has(found.entry.segment())) return false;
    LeaveDigest(partition, found.entry);
    partition.keys.Set(found, older.key(), hash, older.location());
    CountRestored(partition, older.key(), older.location(), context.docs());
    return true;
  });
  return before - partition.previous.size();
}

}  // namespace

uint64_t RemoveFromMaps(Partition& partition, Doomed doomed, bool revert, Context& context) {
  // The previous locations go first, so that no key is reverted into a doomed copy.
  if (const uint64_t previous = doomed.Sum(partition.segments, &Segment::previous_count)) {
    context.scanned_bytes += partition.previous.RemoveIf(
        previous, [doomed](Entry entry) { return doomed.Has(entry.segment()); });
    partition.previous_count -= previous;
    Compact(partition.previous, context);
  }
  const uint64_t keys = doomed.Sum(partition.segments, &Segment::key_count);
  if (keys == 0) return 0;
  const uint64_t reverted = revert ? RevertInMaps(partition, doomed, context) : 0;
  uint64_t had_previous = reverted;
  context.scanned_bytes += partition.keys.RemoveIf(keys - reverted, [&](Entry entry) {
    if (!doomed.Has(entry.segment())) return false;
    LeaveDigest(partition, entry);
    had_previous += DropPrevious(partition, entry) ? 1 : 0;
    return true;
  });
  partition.key_count -= keys;
  context.scanned_bytes += keys * kScanPerRemoval;
  Compact(partition.keys, context);
  if (had_previous > 0) Compact(partition.previous, context);
  return had_previous;
}

void SweepMaps(Partition& partition, const Expiry& expiry, Context& context) {
  partition.floors = ValueFloors::Highest(partition.type);
  context.scanned_bytes += partition.keys.RemoveIf(partition.keys.size(), [&](Entry entry) {
    const Location row = entry.location();
    if (!expiry.Removes(row)) {
      LowerFloors(partition, row.value.bits, row.deleted);
      return false;
    }
    DropPrevious(partition, entry);
    CountSwept(partition, entry.key(), row, expiry.Expires(row), context.docs());
    return true;
  });
  Compact(partition.keys, context);
  Compact(partition.previous, context);
}

}  // namespace epochal::state
