#include "state/audit.h"

#include <vector>

#include "base/boundaries.h"
#include "base/prefetch.h"
#include "base/text.h"
#include "state/upsert/keys/hash_functions.h"
#include "state/upsert/layers/entry_scan.h"

namespace epochal::state {
namespace {

// What the entries that point into one copy of a segment add up to.
struct Tally {
  uint32_t keys = 0;
  uint32_t tombstones = 0;
  uint32_t previous = 0;

  // Only in a layered partition.
  uint32_t previous_tombstones = 0;
  Cow<KeyDigest> digest;
  Cow<KeyDigest> previous_digest;
  HashShare saved;
};

class PartitionAudit {
 public:
  explicit PartitionAudit(const Partition& partition)
      : partition_(partition), segments_(partition.segments), tallies_(segments_.id_limit()) {}

  absl::Status Run() {
    const std::optional<SegmentId> outgoing = segments_.outgoing();
    const std::optional<SegmentId> loading = segments_.loading();
    if (outgoing && (!loading || segments_[*outgoing].name != segments_[*loading].name)) {
      return Fail(Error::kDamaged, "nothing replaces the outgoing segment");
    }
    RETURN_IF_ERROR(partition_.is_flat() ? CheckMaps() : CheckLayers());
    if (partition_.keeps_digest && digest_ != *partition_.digest) {
      return Fail(Error::kDamaged, "the digest is not that of the keys");
    }
    absl::Status status;
    segments_.ForEach([&](SegmentId id, const Segment& segment) {
      status.Update(CheckSegment(segment, tallies_[id]));
    });
    return status;
  }

 private:
  static Entry TwinIn(const KeyMap& map, Entry entry) {
    const KeyHash hash = map.Hash(entry.key());
    map.PageOf(hash).NoteScan();
    return map.Find(entry.key(), hash).entry;
  }

  absl::Status CheckMaps() {
    absl::Status status;
    partition_.keys.ForEach([&](Entry entry) {
      const bool in_place =
          partition_.keys.Find(entry.key(), partition_.keys.Hash(entry.key())).entry.bytes() ==
          entry.bytes();
      status.Update(CheckCurrent(entry, in_place));
    });
    partition_.previous.ForEach([&](Entry entry) {
      const bool in_place = TwinIn(partition_.previous, entry).bytes() == entry.bytes();
      status.Update(CheckPrevious(entry, in_place ? TwinIn(partition_.keys, entry) : Entry()));
    });
    return status;
  }

  // Neighbours in a scan lie in different segments, so each check would wait for memory alone.
  void Prefetch(std::span<const ScannedEntry> entries) const {
    for (const ScannedEntry& each : entries) {
      const Tally& tally = tallies_[segments_.Checked(each.entry.segment())];
      segments_.PrefetchRole(each.entry);
      PrefetchLine(&segments_[each.entry.segment()].ledger->seeds);
      PrefetchLine(&tally.digest->buckets[each.hash.bucket()]);
      PrefetchLine(&tally.digest->entries);
    }
  }

  // A scan yields a key's current entry, and right after it the previous one.
  absl::Status CheckLayers() {
    constexpr size_t kAtOnce = 64;
    for (EntryScan scan(partition_); scan.Next();) {
      const ScannedEntry* before = nullptr;
      const std::span<const ScannedEntry> entries = scan.entries();
      for (size_t at = 0; at < entries.size(); ++at) {
        if (at % kAtOnce == 0)
          Prefetch(entries.subspan(at, std::min(kAtOnce, entries.size() - at)));
        const ScannedEntry& each = entries[at];
        const bool same_key = before != nullptr && before->hash.position == each.hash.position &&
                              before->entry.HasKey(each.entry.key());
        const bool follows_current = same_key && before->role == Role::kCurrent;
        RETURN_IF_ERROR(each.role == Role::kCurrent
                            ? CheckCurrent(each.entry, !same_key)
                            : CheckPrevious(each.entry, follows_current ? before->entry : Entry()));
        before = &each;
      }
    }
    return absl::OkStatus();
  }

  absl::Status CheckCurrent(Entry entry, bool in_place) {
    const Location row = entry.location();
    const Segment& segment = segments_[row.segment];
    if (!in_place) return Fail(Error::kDamaged, "key {} is misplaced", Quote(entry.key()));
    if (row.doc >= segment.doc_count || !segment.valid.Contains(row.doc) ||
        segment.tombstones.Contains(row.doc) != row.deleted) {
      return Fail(Error::kDamaged, "key {} has doc {} of segment {}, whose bitmaps disagree",
                  Quote(entry.key()), row.doc, Quote(segment.name));
    }
    Tally& tally = tallies_[row.segment];
    ++tally.keys;
    if (row.deleted) ++tally.tombstones;
    CountSaved(entry, Role::kCurrent);
    if (!partition_.keeps_digest || row.deleted) return absl::OkStatus();
    const KeyHash hash{.plain = PlainHash(entry.key())};
    const uint64_t contribution = Contribution(hash.plain, partition_.type, row.value);
    const auto add_to = [&](KeyDigest& digest) {
      digest.buckets[hash.bucket()] ^= contribution;
      ++digest.entries;
    };
    add_to(digest_);
    if (partition_.layered()) add_to(tally.digest.Mutable());
    return absl::OkStatus();
  }

  absl::Status CheckPrevious(Entry entry, Entry current) {
    const Segment& segment = segments_[entry.segment()];
    if (!current || !segments_[current.segment()].is_mutable() || segment.is_mutable() ||
        entry.doc() >= segment.doc_count || segment.valid.Contains(entry.doc())) {
      return Fail(Error::kDamaged, "key {} has an impossible previous location",
                  Quote(entry.key()));
    }
    Tally& tally = tallies_[entry.segment()];
    ++tally.previous;
    if (!partition_.layered()) return absl::OkStatus();
    CountSaved(entry, Role::kPrevious);
    const Location row = entry.location();
    if (row.deleted && segment.ledger->remembered.tombstones.Contains(row.doc)) {
      ++tally.previous_tombstones;
    } else if (row.deleted) {
      return WrongLedger(segment);
    } else if (partition_.keeps_digest) {
      KeyDigest& digest = tally.previous_digest.Mutable();
      digest.entries += Toggle(digest, entry.key(), partition_.type, row);
    }
    return absl::OkStatus();
  }

  void CountSaved(Entry entry, Role role) {
    const Ledger& ledger = *segments_[entry.segment()].ledger;
    if (entry.doc() >= ledger.saved_docs) return;
    tallies_[entry.segment()].saved.Count(1, ledger.seeds, role, entry.key(), entry.location());
  }

  // Expired keys leave their docs valid, so a segment may have more valid docs than keys.
  absl::Status CheckSegment(const Segment& segment, const Tally& tally) const {
    const bool counted =
        segment.key_count == tally.keys && segment.previous_count == tally.previous &&
        segment.valid.size() >= tally.keys && segment.tombstones.size() >= tally.tombstones &&
        segment.tombstones.size() - tally.tombstones <= segment.valid.size() - tally.keys;
    if (!counted) {
      return Fail(Error::kDamaged, "the counts of segment {} are not those of its {} keys",
                  Quote(segment.name), tally.keys);
    }
    if (!partition_.layered()) return absl::OkStatus();
    const Ledger& ledger = *segment.ledger;
    const Remembered& remembered = ledger.remembered;
    const bool agrees = ledger.expired.size() == segment.valid.size() - tally.keys &&
                        *ledger.digest == *tally.digest && ledger.saved == tally.saved &&
                        remembered.docs.size() == tally.previous &&
                        remembered.tombstones.size() == tally.previous_tombstones &&
                        *remembered.digest == *tally.previous_digest;
    return agrees ? absl::OkStatus() : WrongLedger(segment);
  }

  static absl::Status WrongLedger(const Segment& segment) {
    return Fail(Error::kDamaged, "the ledger of segment {} is not that of its keys",
                Quote(segment.name));
  }

  const Partition& partition_;
  const Segments& segments_;
  std::vector<Tally> tallies_;
  KeyDigest digest_;
};

bool CountsAgree(const Partition& partition) {
  uint64_t keys = 0;
  uint64_t previous = 0;
  partition.segments.ForEach([&](SegmentId /*id*/, const Segment& segment) {
    keys += segment.key_count;
    previous += segment.previous_count;
  });
  if (keys != partition.key_count || previous != partition.previous_count) return false;
  if (!partition.is_flat()) return true;
  uint64_t keys_in_pages = 0;
  for (const Page* page : partition.keys.pages()) keys_in_pages += page->shape().keys;
  return keys == keys_in_pages && keys == partition.keys.size() &&
         previous == partition.previous.size();
}

}  // namespace

bool CountsAgree(const State& state) {
  for (const auto& table : state.tables) {
    for (const auto& [number, partition] : table.second->partitions) {
      if (!CountsAgree(*partition)) return false;
    }
  }
  return true;
}

absl::Status Audit(const Partition& partition) {
  return Decoding(Error::kDamaged, [&partition] { return PartitionAudit(partition).Run(); });
}

absl::Status Audit(const State& state) {
  return Decoding(Error::kDamaged, [&state] {
    if (Dependents::Of(state.views) != state.dependents) {
      return Fail(Error::kDamaged, "the index of base tables is not that of the views");
    }
    for (const auto& [name, table] : state.tables) {
      for (const auto& [number, partition] : table->partitions) {
        const absl::Status status = PartitionAudit(*partition).Run();
        if (!status.ok())
          return At(fmt::format("table {}, partition {}", Quote(name), number), status);
      }
    }
    return absl::OkStatus();
  });
}

}  // namespace epochal::state
