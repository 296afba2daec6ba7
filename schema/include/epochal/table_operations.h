// The operations on upsert tables. docs/upserts.md has their rules.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "epochal/records.h"
#include "epochal/results.h"

namespace epochal {

struct CreateTable {
  using Result = Committed;
  std::string table{};
  ComparisonType comparison_type = ComparisonType::kLong;
  bool snapshot_metadata = true;  // Keep the key digest.
};

struct DropTable {
  using Result = Committed;
  std::string table{};
};

// Opens the partition's consuming segment, and creates the partition if need be.
struct StartConsuming {
  using Result = Committed;
  std::string table{};
  uint32_t partition = 0;
  std::string segment{};
  std::optional<uint64_t> sequence{};  // Breaks ties. By default, above the partition's highest.
  uint64_t start_offset = 0;
};

// Appends to a consuming segment. With both offsets, a batch is never applied twice or skipped.
struct AddRecords {
  using Result = RecordsAdded;
  std::string table{};
  uint32_t partition = 0;
  std::string segment{};
  Records records{};
  std::optional<uint64_t> from_offset{};
  std::optional<uint64_t> end_offset{};
};

// Loads a sealed segment, and creates the partition if need be.
struct AddSegment {
  using Result = Committed;
  std::string table{};
  uint32_t partition = 0;
  std::string segment{};
  Records records{};
  std::optional<uint64_t> sequence{};
};

// Loads a sealed copy over the segment of that name, then releases the keys left in the old copy.
struct ReplaceSegment {
  using Result = KeysReleased;
  std::string table{};
  uint32_t partition = 0;
  std::string segment{};
  Records records{};
};

struct RemoveSegment {
  using Result = KeysReleased;
  std::string table{};
  uint32_t partition = 0;
  std::string segment{};
};

// Stores a report. The partition keeps its newest 8.
struct TakeSnapshot {
  using Result = SnapshotTaken;
  std::string table{};
  uint32_t partition = 0;
};

// Marks the table as failed: the host could not remove this segment's metadata.
struct OffloadFailure {
  using Result = Committed;
  std::string table{};
  uint32_t partition = 0;
  std::string segment{};
  std::string error{};
};

}  // namespace epochal
