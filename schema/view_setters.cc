#include "schema/setters.h"

namespace epochal::schema {
namespace {

template <typename Op, typename Builder>
Builder SetRefresh(const Op& op, Builder out) {
  out.setMv(TextOf(op.mv));
  out.setTask(TextOf(op.task));
  if constexpr (requires { op.partitions; }) {
    if (!op.partitions.empty()) SetNames(op.partitions, out, &Builder::initPartitions);
  }
  return out;
}

void SetSources(const Sources& sources, wire::PartitionSources::Builder out) {
  if (sources.empty()) return;
  auto entries = out.initValue(sources.size());
  unsigned at = 0;
  for (const auto& [table, partitions] : sources) {
    auto entry = entries[at++];
    entry.setName(TextOf(table));
    if (!partitions.empty()) SetNames(partitions, entry, &wire::TableSources::Builder::initValue);
  }
}

template <typename Op, typename Builder>
void SetStates(const Op& op, Builder out) {
  out.setMv(TextOf(op.mv));
  out.setMerge(op.merge);
  if (!op.partition_states) return;
  auto entries = out.initPartitionStates(op.partition_states->size());
  unsigned at = 0;
  for (const auto& [name, epochs] : *op.partition_states) {
    auto entry = entries[at++];
    entry.setName(TextOf(name));
    auto value = entry.initValue();
    value.setRefreshEpoch(epochs.refresh_epoch);
    value.setLatestEpoch(epochs.latest_epoch);
  }
}

}  // namespace

void Set(const CreateMv& op, Root root) {
  using Out = wire::CreateMv::Builder;
  Out out = root.initCreateMv();
  out.setMv(TextOf(op.mv));
  out.setIvm(op.ivm);
  out.setTaskHistory(op.task_history);
  if (!op.base_tables.empty()) SetNames(op.base_tables, out, &Out::initBaseTables);
  if (!op.excluded_tables.empty()) SetNames(op.excluded_tables, out, &Out::initExcludedTables);
  out.setSyncWindow(op.sync_window);
}

void Set(const DropMv& op, Root root) { root.initDropMv().setMv(TextOf(op.mv)); }

void Set(const AlterPartitionStates& op, Root root) {
  SetStates(op, root.initAlterPartitionStates());
}

void Set(const AddTask& op, Root root) {
  auto out = root.initAddTask();
  SetStates(op, out);
  SetTask(op.task, out.initTask());
}

void Set(const SyncPartitions& op, Root root) {
  using Out = wire::SyncPartitions::Builder;
  Out out = root.initSyncPartitions();
  out.setMv(TextOf(op.mv));
  out.setMerge(op.merge);
  if (!op.drop.empty()) SetNames(op.drop, out, &Out::initDrop);
  if (op.partitions.empty()) return;
  auto entries = out.initPartitions(op.partitions.size());
  unsigned at = 0;
  for (const auto& [name, sources] : op.partitions) {
    auto entry = entries[at++];
    entry.setName(TextOf(name));
    SetSources(sources, entry);
  }
}

void Set(const BaseChange& op, Root root) {
  using Out = wire::BaseChange::Builder;
  Out out = root.initBaseChange();
  out.setTable(TextOf(op.table));
  out.setKind(static_cast<wire::ChangeKind>(op.kind));
  if (!op.partitions.empty()) SetNames(op.partitions, out, &Out::initPartitions);
}

void Set(const InvalidateMv& op, Root root) {
  using Out = wire::InvalidateMv::Builder;
  Out out = root.initInvalidateMv();
  out.setMv(TextOf(op.mv));
  if (!op.reason.empty()) out.setReason(TextOf(op.reason));
  if (op.partitions) SetNames(*op.partitions, out, &Out::initPartitions);
}

void Set(const RenameBaseTable& op, Root root) {
  auto out = root.initRenameBaseTable();
  out.setFrom(TextOf(op.from));
  out.setTo(TextOf(op.to));
}

void Set(const AlterMv& op, Root root) {
  using Out = wire::AlterMv::Builder;
  Out out = root.initAlterMv();
  out.setMv(TextOf(op.mv));
  if (op.base_tables) SetNames(*op.base_tables, out, &Out::initBaseTables);
  if (op.excluded_tables) SetNames(*op.excluded_tables, out, &Out::initExcludedTables);
  if (op.sync_window) out.initSyncWindow().setValue(*op.sync_window);
}

void Set(const BeginRefresh& op, Root root) {
  auto out = SetRefresh(op, root.initBeginRefresh());
  out.setMode(static_cast<wire::Route>(op.mode));
  out.setStreamUnusable(op.stream_unusable);
  if (op.started_at) out.initStartedAt().setValue(*op.started_at);
}

void Set(const BeginBatch& op, Root root) { SetRefresh(op, root.initBeginBatch()); }

void Set(const CommitBatch& op, Root root) { SetRefresh(op, root.initCommitBatch()); }

void Set(const FinishRefresh& op, Root root) {
  auto out = SetRefresh(op, root.initFinishRefresh());
  out.setStatus(static_cast<wire::TaskStatus>(op.status));
  if (op.error) out.setError(TextOf(*op.error));
  if (op.finished_at) out.initFinishedAt().setValue(*op.finished_at);
}

void Set(const RenameMv& op, Root root) {
  auto out = root.initRenameMv();
  out.setMv(TextOf(op.mv));
  out.setTo(TextOf(op.to));
}

void Set(const SwapMvs& op, Root root) {
  auto out = root.initSwapMvs();
  out.setMv(TextOf(op.mv));
  out.setWith(TextOf(op.with));
}

}  // namespace epochal::schema
