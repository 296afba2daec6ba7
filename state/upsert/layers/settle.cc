#include "state/upsert/layers/settle.h"

#include <algorithm>

#include "state/upsert/keys/hash_functions.h"

namespace epochal::state {
namespace {

void Put(KeyMap& map, std::string_view key, KeyHash hash, Entry entry) {
  if (!entry && map.size() == 0) return;
  const KeyMap::Found found = map.Find(key, hash);
  if (entry && !(found.entry && found.entry.IsCopyOf(entry))) {
    map.Set(found, key, hash, entry.location());
  } else if (!entry && found.entry) {
    map.Erase(found);
  }
}

// Makes the upper maps exact for one key, which must not lie in either. `fetched` is what the runs
// have of it.
void Settle(Partition& partition, std::string_view key, KeyHash hash, KeyEntries fetched = {}) {
  const bool keeps_previous = partition.previous.page_count() > 0;
  if (partition.layers->IsExact()) {
    if (fetched.current) Put(partition.keys, key, hash, fetched.current);
    if (fetched.previous && keeps_previous) Put(partition.previous, key, hash, fetched.previous);
    return;
  }
  KeyEntries entries = FindInMemory(partition, key, hash);
  if (fetched.current) entries.current = fetched.current;
  if (fetched.previous) entries.previous = fetched.previous;
  std::string previous;  // A copy, since it may lie in the map that changes first.
  if (entries.previous) {
    previous.assign(entries.previous.bytes(), entries.previous.size());
    entries.previous = Entry(previous.data(), partition.type == ComparisonType::kString);
  }
  Put(partition.keys, key, hash, entries.current);
  if (keeps_previous) Put(partition.previous, key, hash, entries.previous);
}

// Drops the entries of the upper maps that are gone, and moves those that have changed their role.
uint64_t Purge(Partition& partition) {
  const Segments& segments = partition.segments;
  const auto is_gone = [&segments](Entry entry) { return segments.RoleOf(entry) == Role::kGone; };
  uint64_t scanned = partition.keys.RemoveIf(UINT64_MAX, is_gone);
  // An entry goes from current to previous only in Offer, which moves it at once.
  scanned += partition.previous.RemoveIf(UINT64_MAX, [&](Entry entry) {
    const Role role = segments.RoleOf(entry);
    if (role == Role::kCurrent)
      Put(partition.keys, entry.key(), partition.keys.Hash(entry.key()), entry);
    return role != Role::kPrevious;
  });
  partition.layers->stale = 0;
  ReclaimIds(partition);
  return scanned + partition.keys.Compact() + partition.previous.Compact();
}

}  // namespace

void AddLayers(Partition& partition) {
  Segments& segments = partition.segments;
  // A segment's expired docs are those that are left once its keys' have been struck off.
  for (SegmentId id = 0; id < segments.id_limit(); ++id) {
    const Segment* segment = segments.Find(id);
    if (segment == nullptr || segment->valid.size() == segment->key_count) continue;
    DocSet valid(*segment->valid.Flattened());
    segments.MutableLedger(id).expired = std::move(valid);
  }
  ForEachEntry(partition, [&](Entry entry, Role role) {
    if (role == Role::kPrevious) {
      Remembered& remembered = segments.MutableLedger(entry.segment()).remembered;
      remembered.docs.Add(entry.doc());
      if (entry.location().deleted) remembered.tombstones.Add(entry.doc());
    } else if (segments[entry.segment()].ledger->expired.size() > 0) {
      segments.MutableLedger(entry.segment()).expired.Remove(entry.doc());
    }
  });
  partition.layers.emplace();
  partition.floors.reset();  // From now on they must cover the previous entries too.
  ShareOutDigest(partition);
}

void ShareOutDigest(Partition& partition) {
  std::vector<Cow<KeyDigest>> current(partition.segments.id_limit());
  std::vector<Cow<KeyDigest>> previous(current.size());
  if (partition.keeps_digest) {
    ForEachEntry(partition, [&](Entry entry, Role role) {
      auto& shares = role == Role::kCurrent ? current : previous;
      KeyDigest& share = shares[partition.segments.Checked(entry.segment())].Mutable();
      share.entries += Toggle(share, entry.key(), partition.type, entry.location());
    });
  }
  for (SegmentId id = 0; id < current.size(); ++id) {
    const Segment* segment = partition.segments.Find(id);
    if (segment == nullptr || segment->key_count + segment->previous_count == 0) continue;
    Ledger& ledger = partition.segments.MutableLedger(id);
    ledger.digest = std::move(current[id]);
    ledger.remembered.digest = std::move(previous[id]);
  }
}

void SettleKeys(Partition& partition, const schema::RecordBatch& records,
                std::span<const RecordHash> hashes, SearchScope scope) {
  const Layers& layers = *partition.layers;
  if (layers.IsExact() && (!scope.runs || layers.IsResident())) return;
  std::array<std::string_view, KeyProbe::kMaxSize> keys;
  for (size_t begin = 0; begin < hashes.size(); begin += keys.size()) {
    const auto some = hashes.subspan(begin, std::min(keys.size(), hashes.size() - begin));
    for (size_t i = 0; i < some.size(); ++i) keys[i] = records.key(begin + i);
    SettleKeys(partition, std::span(keys).first(some.size()), some, scope);
  }
}

void SettleKeys(Partition& partition, std::span<const std::string_view> keys,
                std::span<const RecordHash> hashes, SearchScope scope) {
  // A search would have nothing to read, and no cache misses to overlap.
  if (keys.size() == 1 && partition.resident()) return Settle(partition, keys[0], hashes[0].key);
  const Search search(partition, keys, hashes, scope);
  partition.layers->lookups_made += search.lookups();
  // Reading the runs has pushed the pages' slots out of the cache again.
  for (size_t i = 0; i < keys.size(); ++i) {
    if (search.fetched(i).current) partition.keys.Prefetch(hashes[i].key);
  }
  for (size_t i = 0; i < keys.size(); ++i)
    Settle(partition, keys[i], hashes[i].key, search.fetched(i));
}

uint64_t NoteStale(Partition& partition, uint64_t entries) {
  // Each call counts for something, or the ids of many small segments would never be reclaimed.
  constexpr uint64_t kMostCallsPerPurge = 1024;
  Layers& layers = *partition.layers;
  const uint64_t enough = (partition.keys.size() + partition.previous.size()) / 4;
  const uint64_t counted = std::max(entries, enough / kMostCallsPerPurge + 1);
  layers.stale += counted;
  if (layers.lower.empty()) return layers.stale > enough ? Purge(partition) : 0;
  layers.lower_stale += counted;
  return 0;
}

bool DrainSome(Partition& partition) {
  constexpr size_t kPagesPerStep = 4;  // About half a millisecond.
  Layers& layers = *partition.layers;
  if (layers.lower.empty() || layers.flushing) return false;
  const LowerMaps& lower = *layers.lower;
  const size_t pages = lower.keys.page_count() + lower.previous.page_count();
  for (size_t step = 0; step < kPagesPerStep && layers.drained_pages < pages; ++step) {
    const size_t number = layers.drained_pages;
    const Page& page = number < lower.keys.page_count()
                           ? lower.keys.page(number)
                           : lower.previous.page(number - lower.keys.page_count());
    page.ForEach(
        [&](Entry entry) { Settle(partition, entry.key(), lower.keys.Hash(entry.key())); });
    ++layers.drained_pages;
  }
  if (layers.drained_pages < pages) return true;
  layers.lower = {};
  layers.drained_pages = layers.lower_stale = 0;
  ReclaimIds(partition);
  return false;
}

void MakeResident(Partition& partition, std::span<const ScannedEntry> entries, uint64_t end) {
  for (const ScannedEntry& each : entries) {
    KeyEntries fetched;
    fetched.Take(partition.segments, each.entry);
    if (fetched.current || fetched.previous)
      Settle(partition, each.entry.key(), each.hash, fetched);
  }
  partition.layers->resident_end = end;
  if (partition.resident()) partition.layers->lookups_made = 0;
}

void ReclaimIds(Partition& partition) {
  const Layers& layers = *partition.layers;
  if (!layers.IsExact()) return;
  partition.segments.Reclaim([&layers](SegmentId id) {
    return std::ranges::any_of(*layers.pieces,
                               [id](const Piece& piece) { return piece.Names(id); });
  });
}

}  // namespace epochal::state
