#include "state/audit.h"

#include <vector>

#include "schema/fail.h"
#include "schema/text.h"
#include "state/upsert/hash_functions.h"

namespace epochal::state {
namespace {

// What a partition's keys add up to.
struct Tally {
  KeyDigest digest;
  std::vector<uint32_t> keys;  // By segment id.
  std::vector<uint32_t> tombstones;
};

absl::Status AuditKey(const Partition& partition, Entry entry, Tally& tally) {
  const KeyHash hash = partition.keys.Hash(entry.key());
  const Location location = entry.location();
  const Segment& segment = partition.segments[location.segment];
  if (partition.keys.Find(entry.key(), hash).entry.bytes() != entry.bytes()) {
    return Fail(Error::kDamaged, "key {} is misplaced", Quote(entry.key()));
  }
  if (location.doc >= segment.doc_count || !segment.valid.Contains(location.doc) ||
      segment.tombstones.Contains(location.doc) != location.deleted) {
    return Fail(Error::kDamaged, "key {} has doc {} of segment {}, whose bitmaps disagree",
                Quote(entry.key()), location.doc, Quote(segment.name));
  }
  ++tally.keys[location.segment];
  if (location.deleted) {
    ++tally.tombstones[location.segment];
  } else if (partition.keeps_digest) {
    tally.digest.buckets[hash.bucket()] ^= Contribution(hash.plain, partition.type, location.value);
    ++tally.digest.entries;
  }
  return absl::OkStatus();
}

absl::Status AuditPartition(const Partition& partition) {
  const std::vector<uint32_t> zeros(partition.segments.id_limit());
  Tally tally{{}, zeros, zeros};
  absl::Status status;
  partition.keys.ForEach([&](Entry entry) {
    if (status.ok()) status = AuditKey(partition, entry, tally);
  });
  if (!status.ok()) return status;
  if (tally.digest != *partition.digest) {
    return Fail(Error::kDamaged, "the digest is not that of the keys");
  }
  for (const auto& [name, id] : partition.segments.by_name()) {
    const Segment& segment = partition.segments[id];
    if (segment.key_count != tally.keys[id] || segment.valid.size() != tally.keys[id] ||
        segment.tombstones.size() != tally.tombstones[id]) {
      return Fail(Error::kDamaged, "segment {} counts {} keys and {} valid docs, and has {} keys",
                  Quote(name), segment.key_count, segment.valid.size(), tally.keys[id]);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Audit(const State& state) {
  return Catching(Error::kDamaged, [&state] {
    Dependents dependents;
    for (const auto& [name, view] : state.views) dependents.Add(*view);
    if (dependents != state.dependents) {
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
