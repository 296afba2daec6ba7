// The operations that a store commits.
//
// Build them with designated initializers: later releases add members at the end.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "epochal/limits.h"
#include "epochal/table_operations.h"
#include "epochal/view_operations.h"

namespace epochal {

// Raises the store's level, after which releases that lack the level cannot open it.
struct Upgrade {
  using Result = Committed;
  int level = kNewestLevel;
};

// Level 4. Sets and removes attributes of one owner, and keeps the rest. Give `mv`, or `table`, or
// `table` with `partition` and `segment`. Of a loading segment it means the new copy.
struct SetAttributes {
  using Result = Committed;
  std::optional<std::string> mv{};
  std::optional<std::string> table{};
  uint32_t partition = 0;
  std::optional<std::string> segment{};
  Attributes set{};
  Names remove{};
};

struct Atomic;

// Any operation. Later releases add alternatives.
using Operation =
    std::variant<Upgrade, CreateMv, DropMv, AlterPartitionStates, AddTask, CreateTable, DropTable,
                 StartConsuming, AddRecords, AddSegment, ReplaceSegment, RemoveSegment,
                 TakeSnapshot, OffloadFailure, SyncPartitions, BaseChange, InvalidateMv,
                 RenameBaseTable, AlterMv, BeginRefresh, BeginBatch, CommitBatch, FinishRefresh,
                 AlterTable, StopConsuming, ContinueSegment, Rewind, SweepKeys, RebuildTable,
                 ConfirmRebuild, Atomic, SetAttributes, DropPartition, RenameMv, SwapMvs>;

// Level 4. Applies the operations in order under one index, or none of them if one is refused. It
// cannot hold an Atomic, an Upgrade or a ConfirmRebuild.
struct Atomic {
  using Result = AllCommitted;
  std::vector<Operation> operations{};
};

// The position of `Op` among the alternatives of Operation.
template <typename Op, size_t kAt = 0>
constexpr size_t AlternativeOf() {
  if constexpr (std::is_same_v<Op, std::variant_alternative_t<kAt, Operation>>) {
    return kAt;
  } else {
    return AlternativeOf<Op, kAt + 1>();
  }
}

}  // namespace epochal
