// One partition of an upsert table, and the changes that keep its keys, docs and digest in step.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "epochal/values.h"
#include "schema/record_batch.h"
#include "state/upsert/key_map.h"
#include "state/upsert/segments.h"

namespace epochal::state {

inline constexpr size_t kReportsKept = 8;

struct Partition {
  ComparisonType type = ComparisonType::kLong;
  KeyMap keys;
  Segments segments;
  Cow<KeyDigest> digest;  // Stays zero unless `keeps_digest`.
  bool keeps_digest = true;
  std::optional<uint64_t> watermark;  // A value's bits.
  uint64_t out_of_order = 0;
  std::vector<std::shared_ptr<const Report>> reports;  // Oldest first.
};

// Records of the partition's type, with their hashes.
struct Batch {
  const schema::RecordBatch& records;
  std::span<const RecordHash> hashes;
};

// Gives each record the segment's next doc. Returns how many lost to a higher value.
uint64_t Consume(Partition& partition, SegmentId id, Batch batch);

// Fills a new copy. A tie goes to the later segment, by sequence and then name, so that the order
// of loading does not matter. A copy wins ties against another copy of itself.
void Load(Partition& partition, SegmentId id, Batch batch);

// Removes a copy and the keys that live in it, which it counts.
uint64_t Release(Partition& partition, SegmentId id, uint64_t& scanned_bytes);

Report MakeReport(const Partition& partition, uint64_t index);

// Detached values for readers.
PartitionInfo Describe(const Partition& partition);
std::optional<KeyLocation> FindKey(const Partition& partition, std::string_view key);

}  // namespace epochal::state
