// The operations on materialized views. docs/guide/views.md has their rules.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "epochal/names.h"
#include "epochal/results.h"

namespace epochal {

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
  // Level 2.
  Names base_tables{};
  Names excluded_tables{};   // Base tables whose partition changes the view ignores.
  bool sync_window = false;  // The view covers only a window of the base partitions.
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

// Level 2: the refresh protocol. epochal/refresh.h helps a host to keep its side of it.

// The base partitions that a view partition reads, by table. Empty means unknown.
using Sources = std::map<std::string, Names>;
using PartitionSources = std::map<std::string, Sources>;

// Aligns the view to exactly these partitions. One that is new, or loses a source, is dirty.
struct SyncPartitions {
  using Result = Committed;
  std::string mv{};
  PartitionSources partitions{};
  // Level 4.
  bool merge = false;  // Keeps the partitions that are not given, and costs only what it names.
  Names drop{};        // With `merge`, the partitions to remove.
};

enum class ChangeKind : uint16_t { kDrop, kTruncate, kReplace, kRecover, kSchema };

// A change to a base table that emits no row changes. Commit it before it becomes visible.
struct BaseChange {
  using Result = BaseChanged;
  std::string table{};
  ChangeKind kind = ChangeKind::kDrop;
  Names partitions{};  // None means the whole table.
};

// Raises `partitions`, which must not be empty. If it is not given, invalidates the whole view.
struct InvalidateMv {
  using Result = Committed;
  std::string mv{};
  std::string reason{};
  std::optional<Names> partitions{};
};

// Renames the table in all its views, and invalidates those not incrementally maintained.
struct RenameBaseTable {
  using Result = Committed;
  std::string from{};
  std::string to{};
};

// Sets the members that are given. Taking a table off the exclusions invalidates the view.
struct AlterMv {
  using Result = Committed;
  std::string mv{};
  std::optional<Names> base_tables{};  // Only for a view that has none.
  std::optional<Names> excluded_tables{};
  std::optional<bool> sync_window{};
};

// Plans a refresh, and cancels one that is still running.
struct BeginRefresh {
  using Result = RefreshPlanned;
  std::string mv{};
  std::string task{};
  Route mode = Route::kIncremental;
  Names partitions{};            // For Route::kPartitions only.
  bool stream_unusable = false;  // The stream was lost or reset, so nothing can catch up.
  std::optional<uint64_t> started_at{};
};

// Captures the pending partitions' epochs afresh. Discard whatever was read for them before.
struct BeginBatch {
  using Result = Committed;
  std::string mv{};
  std::string task{};
  Names partitions{};
};

// Declares that the partitions' data is committed, and publishes their captured epochs.
struct CommitBatch {
  using Result = BatchCommitted;
  std::string mv{};
  std::string task{};
  Names partitions{};
};

// Moves the refresh to the history. Success is refused while a partition is pending.
struct FinishRefresh {
  using Result = RefreshFinished;
  std::string mv{};
  std::string task{};
  TaskStatus status = TaskStatus::kSuccess;
  std::optional<std::string> error{};
  std::optional<uint64_t> finished_at{};
};

// Level 4: views on views.

// Cancels the view's running refresh. The views built on it follow it to its new name.
struct RenameMv {
  using Result = Committed;
  std::string mv{};
  std::string to{};
};

// Exchanges two views' names, and invalidates the views built on either.
struct SwapMvs {
  using Result = Committed;
  std::string mv{};
  std::string with{};
};

}  // namespace epochal
