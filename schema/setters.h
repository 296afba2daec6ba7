// Each fills a message with one typed operation, leaving out what the JSON reader leaves out.
#pragma once

#include <string_view>
#include <vector>

#include "schema/wire.h"

namespace epochal::schema {

using Root = wire::Operation::Builder;

// Stores `names` sorted and without repeats, in the list that `init` starts.
template <typename Builder, typename Init>
void SetNames(const Names& names, Builder out, Init init) {
  std::vector<std::string_view> sorted(names.begin(), names.end());
  SortNames(sorted);
  FillNames((out.*init)(sorted.size()), sorted);
}

// store_setters.cc
void Set(const Upgrade& op, Root root);
void Set(const Atomic& op, Root root);
void Set(const SetAttributes& op, Root root);

// view_setters.cc
void Set(const CreateMv& op, Root root);
void Set(const DropMv& op, Root root);
void Set(const AlterPartitionStates& op, Root root);
void Set(const AddTask& op, Root root);
void Set(const SyncPartitions& op, Root root);
void Set(const BaseChange& op, Root root);
void Set(const InvalidateMv& op, Root root);
void Set(const RenameBaseTable& op, Root root);
void Set(const AlterMv& op, Root root);
void Set(const BeginRefresh& op, Root root);
void Set(const BeginBatch& op, Root root);
void Set(const CommitBatch& op, Root root);
void Set(const FinishRefresh& op, Root root);
void Set(const RenameMv& op, Root root);
void Set(const SwapMvs& op, Root root);

// table_setters.cc
void Set(const CreateTable& op, Root root);
void Set(const DropTable& op, Root root);
void Set(const StartConsuming& op, Root root);
void Set(const AddRecords& op, Root root);
void Set(const AddSegment& op, Root root);
void Set(const ReplaceSegment& op, Root root);
void Set(const RemoveSegment& op, Root root);
void Set(const TakeSnapshot& op, Root root);
void Set(const OffloadFailure& op, Root root);
void Set(const AlterTable& op, Root root);
void Set(const StopConsuming& op, Root root);
void Set(const ContinueSegment& op, Root root);
void Set(const Rewind& op, Root root);
void Set(const SweepKeys& op, Root root);
void Set(const RebuildTable& op, Root root);
void Set(const ConfirmRebuild& op, Root root);
void Set(const DropPartition& op, Root root);

}  // namespace epochal::schema
