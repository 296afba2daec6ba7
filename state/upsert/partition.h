// One partition of an upsert table. Every change keeps its keys, docs and digest in step.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "epochal/values.h"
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

// Removes a copy and the keys that live in it, which it counts.
uint64_t Release(Partition& partition, SegmentId id, uint64_t& scanned_bytes);

Report MakeReport(const Partition& partition, uint64_t index);

// Detached values for readers.
PartitionInfo Describe(const Partition& partition);
std::optional<KeyLocation> FindKey(const Partition& partition, std::string_view key);

}  // namespace epochal::state
