// What reads return. These are copies: later commits do not change them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "epochal/operations.h"

namespace epochal {

struct ViewPartition {
  std::string name;
  Epochs epochs;
};

struct ViewInfo {
  bool ivm = true;
  uint64_t task_history = 0;
  std::vector<ViewPartition> partitions;  // By name.
  std::vector<Task> tasks;                // Oldest first.
};

enum class Health : uint16_t { kHealthy, kFailed };

struct TableInfo {
  ComparisonType comparison_type = ComparisonType::kLong;
  bool snapshot_metadata = true;
  Health health = Health::kHealthy;
  std::optional<std::string> failed_segment;
  std::vector<uint32_t> partitions;  // Ascending.
};

enum class SegmentState : uint16_t { kSealed, kConsuming };

struct SegmentInfo {
  std::string name;
  SegmentState state = SegmentState::kSealed;
  uint64_t sequence = 0;
  uint32_t doc_count = 0;
  uint32_t valid_doc_count = 0;
  uint32_t queryable_doc_count = 0;  // The valid docs that are not tombstones.
  uint64_t start_offset = 0;         // Both offsets are 0 once the segment is sealed.
  uint64_t offset = 0;
};

struct PartitionInfo {
  uint64_t key_count = 0;  // With the tombstones.
  std::optional<Value> watermark;
  uint64_t out_of_order = 0;
  std::vector<SegmentInfo> segments;  // By name.
  std::vector<Report> reports;        // Oldest first.
};

// The current row of a key.
struct KeyLocation {
  std::string segment;
  uint32_t doc = 0;
  Value value;
  bool deleted = false;

  bool operator==(const KeyLocation&) const = default;
};

}  // namespace epochal
