// One partition of an upsert table. Every change keeps its keys, docs and digest in step.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <absl/functional/function_ref.h>

#include "epochal/values.h"
#include "state/upsert/keys/key_map.h"
#include "state/upsert/report.h"
#include "state/upsert/segments/segments.h"

namespace epochal::state {

// No key has a value below `any`, and no tombstone one below `tombstone`. So a sweep can tell that
// it would remove nothing. Both are values' bits.
struct ValueFloors {
  uint64_t any = 0;
  uint64_t tombstone = 0;
};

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
  // From level 4: the watermark without the consumed rows, and where the sealed segments end.
  std::optional<uint64_t> sealed_watermark;
  std::optional<uint64_t> sealed_offset;
  std::optional<ValueFloors> floors;  // Not stored: known from the first sweep on.
  uint64_t out_of_order = 0;
  uint64_t reverted = 0;
  uint64_t inconsistent = 0;
  std::vector<Cow<KeptReport>> reports;  // Oldest first.
};

Partition NewPartition(const TableConfig& config, uint64_t key_seed,
                       const std::shared_ptr<PageMemory>& memory);

// Computes the digest from the keys, in one pass.
KeyDigest ComputeDigest(const Partition& partition);

// Keeps `floors` true. Must be called for every row that becomes a key's current row.
void LowerFloors(Partition& partition, uint64_t value_bits, bool deleted);

// The key's previous location. The Entry converts to false if there is none.
Entry FindPrevious(const Partition& partition, std::string_view key);

// The segment's valid docs, and its docs that previous locations point to, in ascending order.
std::vector<uint32_t> DocsToReload(SegmentId id, const Segment& segment, const KeyMap& previous);

// Copies for readers, which share nothing with the state.
PartitionInfo Describe(const Partition& partition);

// See PartitionInfo::resume_offset.
std::optional<uint64_t> ResumeOffset(const Partition& partition);
KeyLocation Describe(const Partition& partition, const Location& location);
void DescribeInto(const Partition& partition, const Location& location,
                  KeyLocation& out);  // Reuses its memory.
std::optional<KeyLocation> FindKey(const Partition& partition, std::string_view key);

// Looks the keys up with their cache misses overlapped, and calls `found` for each in turn. The
// location is null for a key that is absent, and lasts for that call.
using KeyVisitor = absl::FunctionRef<void(const KeyLocation* location)>;
void FindKeys(const Partition& partition, std::span<const std::string_view> keys, KeyVisitor found);

}  // namespace epochal::state
