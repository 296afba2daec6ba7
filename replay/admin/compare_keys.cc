#include "replay/admin/compare_keys.h"

#include <map>

#include "base/errors.h"
#include "state/upsert/layers/entry_scan.h"

namespace epochal::replay {
namespace {

using state::Entry;
using state::Partition;
using state::PositionRange;
using state::ScannedEntry;

// A page's prefix starts with its bucket, and a short prefix spans several.
Loaded::Pages PagesOf(const Partition& partition, const Buckets& buckets) {
  Loaded::Pages pages = partition.keys.pages();
  std::erase_if(pages, [&buckets](const state::Page* page) {
    const size_t span = buckets.size() >> std::min<int>(page->shape().depth, 8);
    return (buckets >> (page->shape().prefix >> 24) << (buckets.size() - span)).none();
  });
  return pages;
}

// The keys whose public hash ends in these bits.
struct Share {
  bool Has(state::KeyHash hash) const {
    return (hash.plain & ((uint64_t{1} << bits) - 1)) == value;
  }

  int bits = 0;
  uint64_t value = 0;
};

// The two sides have their own seeds, and so agree only on each key's bucket. So it copies A's keys
// of some buckets into a map, and strikes off B's. If those do not fit, it takes them a share at a
// time.
class KeyComparer {
 public:
  KeyComparer(Both<const Partition*> pair, const DiffOptions& options, uint64_t memory_bytes,
              PartitionDifference& difference)
      : pair_(pair), options_(options), memory_bytes_(memory_bytes), difference_(difference) {}

  void Compare(PositionRange range, Share share) {
    std::optional<state::KeyMap> unmatched = Collect(range, share);
    if (!unmatched) {
      Compare(range, {share.bits + 1, share.value});
      return Compare(range, {share.bits + 1, share.value | uint64_t{1} << share.bits});
    }
    ForEachKey(1, range, share, [&](const ScannedEntry& theirs) {
      const state::KeyMap::Found own = unmatched->Find(theirs.entry.key(), theirs.hash);
      Note({own.entry, theirs.entry}, theirs.hash);
      if (own.entry) unmatched->Erase(own);
      return true;
    });
    unmatched->ForEach([&](Entry own) { Note({own, Entry()}, unmatched->Hash(own.key())); });
  }

  void Finish() {
    for (auto& [key, locations] : listed_) difference_.keys.push_back({key, std::move(locations)});
  }

 private:
  // Returns false if `take` has.
  template <typename Take>
  bool ForEachKey(size_t side, PositionRange range, Share share, const Take& take) const {
    for (state::EntryScan scan(*pair_[side], {.range = range, .previous = false}); scan.Next();) {
      for (const ScannedEntry& each : scan.entries()) {
        if (share.Has(each.hash) && !take(each)) return false;
      }
    }
    return true;
  }

  std::optional<state::KeyMap> Collect(PositionRange range, Share share) const {
    constexpr int kMostShareBits = 16;  // Keys that were chosen to share a hash cannot be divided.
    state::KeyMap map(pair_[0]->type == ComparisonType::kString, pair_[1]->keys.seed());
    uint64_t bytes = 0;
    const bool fits = ForEachKey(0, range, share, [&](const ScannedEntry& each) {
      const std::string_view key = each.entry.key();
      const state::KeyHash hash = map.Hash(key);
      map.Set(map.Find(key, hash), key, hash, each.entry.location());
      bytes += 2 * each.entry.size();
      return bytes <= memory_bytes_ || share.bits == kMostShareBits;
    });
    return fits ? std::optional(std::move(map)) : std::nullopt;
  }

  bool Same(Both<Entry> entries) const {
    // As in the digest, a tombstone does not count as a row.
    const auto counts = [this](Entry entry) {
      return entry && (options_.placement || !entry.location().deleted);
    };
    if (!counts(entries[0]) || !counts(entries[1])) return counts(entries[0]) == counts(entries[1]);
    const state::Location a = entries[0].location();
    const state::Location b = entries[1].location();
    if (a.value.bits != b.value.bits || a.value.text != b.value.text) return false;
    return !options_.placement ||
           (a.deleted == b.deleted && a.doc == b.doc &&
            pair_[0]->segments[a.segment].name == pair_[1]->segments[b.segment].name);
  }

  void Note(Both<Entry> entries, state::KeyHash hash) {
    if (Same(entries)) return;
    difference_.buckets.set(hash.bucket());
    ++difference_.key_count;
    const std::string_view key = entries[entries[0] ? 0 : 1].key();
    if (listed_.size() >= options_.key_limit) {
      if (listed_.empty() || listed_.rbegin()->first < key) return;
      listed_.erase(std::prev(listed_.end()));
    }
    Both<std::optional<KeyLocation>>& locations = listed_[std::string(key)];
    for (const size_t side : {0, 1}) {
      if (entries[side]) locations[side] = Describe(*pair_[side], entries[side].location());
    }
  }

  const Both<const Partition*> pair_;
  const DiffOptions& options_;
  const uint64_t memory_bytes_;
  PartitionDifference& difference_;
  // The first keys, in byte order.
  std::map<std::string, Both<std::optional<KeyLocation>>> listed_;
};

}  // namespace

absl::Status CompareKeys(Both<const Loaded*> sides, Both<const Partition*> partitions,
                         const Buckets& buckets, const DiffOptions& options, uint64_t memory_bytes,
                         PartitionDifference& difference) {
  for (const size_t side : {0, 1})
    RETURN_IF_ERROR(sides[side]->Fetch(PagesOf(*partitions[side], buckets)));
  // Small partitions are compared many buckets at a time, since each of their pages spans several.
  constexpr uint64_t kKeysAtOnce = 16'384;
  const uint64_t keys = std::max(partitions[0]->key_count, partitions[1]->key_count);
  const size_t width = buckets.size() * kKeysAtOnce / (keys + 1) + 1;
  KeyComparer comparer(partitions, options, memory_bytes, difference);
  for (size_t begin = 0; begin < buckets.size(); ++begin) {
    if (!buckets[begin]) continue;
    size_t end = begin + 1;
    while (end < buckets.size() && end - begin < width && buckets[end]) ++end;
    comparer.Compare(PositionRange::OfBuckets(begin, end), {});
    begin = end - 1;
  }
  comparer.Finish();
  return absl::OkStatus();
}

}  // namespace epochal::replay
