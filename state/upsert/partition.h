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
  // Where each key of a mutable segment would be without the mutable segments. It has no pages
  // unless the table keeps previous locations.
  KeyMap previous;
  Segments segments;
  Cow<KeyDigest> digest;  // Stays zero unless `keeps_digest`.
  bool keeps_digest = true;
  std::optional<uint64_t> watermark;  // A value's bits.
  uint64_t out_of_order = 0;
  uint64_t reverted = 0;
  uint64_t inconsistent = 0;
  std::vector<std::shared_ptr<const Report>> reports;  // Oldest first.
};

Partition NewPartition(const TableConfig& config, uint64_t key_seed);

// From the keys, in one pass.
KeyDigest ComputeDigest(const Partition& partition);

Report MakeReport(const Partition& partition, uint64_t index);

// False if the key has none.
Entry FindPrevious(const Partition& partition, std::string_view key);

// The copy's valid docs, and those that previous locations point to. Ascending.
std::vector<uint32_t> DocsToReload(SegmentId id, const Segment& segment, const KeyMap& previous);

// Detached values for readers.
PartitionInfo Describe(const Partition& partition);
KeyLocation Describe(const Partition& partition, const Location& location);
std::optional<KeyLocation> FindKey(const Partition& partition, std::string_view key);

}  // namespace epochal::state
