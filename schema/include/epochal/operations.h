// The operations that a store commits. docs/views.md and docs/upserts.md have their rules.
//
// Build them with designated initializers: later releases add members at the end.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>

#include "epochal/limits.h"
#include "epochal/records.h"
#include "epochal/results.h"

namespace epochal {

// Raises the store's level, after which releases that lack the level cannot open it.
struct Upgrade {
  using Result = Committed;
  int level = kNewestLevel;
};

// Materialized views.

struct Epochs {
  uint64_t refresh_epoch = 0;  // The generation of data that a partition holds.
  uint64_t latest_epoch = 0;   // The generation that it must hold.

  bool dirty() const { return latest_epoch > refresh_epoch; }
  bool operator==(const Epochs&) const = default;
};

using PartitionStates = std::map<std::string, Epochs>;

enum class TaskStatus : uint16_t { kSuccess, kFailed, kCancelled };

struct Task {
  std::string id{};
  TaskStatus status = TaskStatus::kSuccess;
  std::optional<uint64_t> started_at{};  // Milliseconds since 1970.
  std::optional<uint64_t> finished_at{};
  std::optional<std::string> error{};

  bool operator==(const Task&) const = default;
};

struct CreateMv {
  using Result = Committed;
  std::string mv{};
  bool ivm = true;  // Only an incrementally maintained view holds partition states.
  uint64_t task_history = 100;
};

struct DropMv {
  using Result = Committed;
  std::string mv{};
};

// Without `partition_states` the states are kept. `PartitionStates{}` clears them, and any other
// map replaces them all. With `merge`, the entries given are set and the others kept.
struct AlterPartitionStates {
  using Result = Committed;
  std::string mv{};
  std::optional<PartitionStates> partition_states{};
  bool merge = false;
};

// Appends to the task history, and treats the states as AlterPartitionStates does.
struct AddTask {
  using Result = Committed;
  std::string mv{};
  Task task{};
  std::optional<PartitionStates> partition_states{};
  bool merge = false;
};

// Upsert tables.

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

// Any of the above. Later releases add alternatives.
using Operation = std::variant<Upgrade, CreateMv, DropMv, AlterPartitionStates, AddTask,
                               CreateTable, DropTable, StartConsuming, AddRecords, AddSegment,
                               ReplaceSegment, RemoveSegment, TakeSnapshot, OffloadFailure>;

}  // namespace epochal
