// The operations that a store commits.
//
// Build them with designated initializers: later releases add members at the end.
#pragma once

#include <variant>

#include "epochal/limits.h"
#include "epochal/table_operations.h"
#include "epochal/view_operations.h"

namespace epochal {

// Raises the store's level, after which releases that lack the level cannot open it.
struct Upgrade {
  using Result = Committed;
  int level = kNewestLevel;
};

// Any operation. Later releases add alternatives.
using Operation =
    std::variant<Upgrade, CreateMv, DropMv, AlterPartitionStates, AddTask, CreateTable, DropTable,
                 StartConsuming, AddRecords, AddSegment, ReplaceSegment, RemoveSegment,
                 TakeSnapshot, OffloadFailure, SyncPartitions, BaseChange, InvalidateMv,
                 RenameBaseTable, AlterMv, BeginRefresh, BeginBatch, CommitBatch, FinishRefresh,
                 AlterTable, StopConsuming, ContinueSegment, Rewind, SweepKeys, RebuildTable,
                 ConfirmRebuild>;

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
