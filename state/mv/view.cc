#include "state/mv/view.h"

#include <algorithm>
#include <functional>

namespace epochal::state {
namespace {

Names Copy(const std::vector<Name>& names) {
  Names copy;
  copy.reserve(names.size());
  for (const Name& name : names) copy.emplace_back(name);
  return copy;
}

RefreshInfo Describe(const Refresh& refresh) {
  RefreshInfo info{refresh.task, refresh.route, refresh.started_at, refresh.rebuilt_partitions, {}};
  info.pending.reserve(refresh.pending.size());
  for (const auto& entry : refresh.pending) info.pending.emplace_back(entry.first);
  return info;
}

// A host's lists may be in any order, and hold repeats.
bool AreListed(const std::vector<Source>& sources, const Sources& listed) {
  auto next = sources.begin();
  const auto comes_next = [&](std::string_view table, std::string_view partition) {
    return next != sources.end() && next->table == table && (next++)->partition == partition;
  };
  Names sorted;
  for (const auto& [table, given] : listed) {
    if (given.empty() && !comes_next(table, "")) return false;
    const bool in_order =
        std::adjacent_find(given.begin(), given.end(), std::greater_equal()) == given.end();
    if (!in_order) {
      sorted = given;
      std::sort(sorted.begin(), sorted.end());
      sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
    }
    for (const std::string& partition : in_order ? given : sorted) {
      if (partition.empty() || !comes_next(table, partition)) return false;
    }
  }
  return next == sources.end();
}

}  // namespace

void TaskHistory::Append(TaskInfo task, uint64_t limit) {
  const uint64_t order = tasks_.empty() ? 0 : tasks_.back().first + 1;
  ids_[task.id];
  tasks_[order] = std::move(task);
  while (tasks_.size() > limit) {
    ids_.Erase(tasks_.front().second.id);
    tasks_.Erase(uint64_t{tasks_.front().first});
  }
}

const Name* FindName(const std::vector<Name>& names, std::string_view name) {
  const auto at = std::lower_bound(names.begin(), names.end(), name);
  return at != names.end() && *at == name ? &*at : nullptr;
}

bool Follows(const View& view, std::string_view table) {
  return view.ivm && FindName(view.excluded_tables, table) == nullptr;
}

bool IsAlignedTo(const View& view, const PartitionSources& partitions) {
  if (view.partitions.size() != partitions.size()) return false;
  auto listed = partitions.begin();
  for (const auto& [name, partition] : view.partitions) {
    if (name != listed->first || !AreListed(partition.sources, listed->second)) return false;
    ++listed;
  }
  return true;
}

void Raise(PartitionState& partition, const Cow<Cause>& cause) {
  Epochs& epochs = partition.epochs;
  epochs.latest_epoch = std::max(epochs.latest_epoch, epochs.refresh_epoch) + 1;
  partition.cause = cause;
}

void Invalidate(View& view, std::string_view reason) {
  view.detail = reason;
  if (view.refresh) EndRefresh(view, {.status = TaskStatus::kCancelled});
}

void EndRefresh(View& view, Task outcome) {
  const Refresh refresh = *std::exchange(view.refresh, std::nullopt);
  outcome.id = refresh.task;
  outcome.started_at = refresh.started_at;
  view.history.Append({std::move(outcome), refresh.route, refresh.rebuilt_partitions},
                      view.task_history);
}

ViewInfo Describe(const View& view) {
  ViewInfo info;
  info.ivm = view.ivm;
  info.task_history = view.task_history;
  info.partitions.reserve(view.partitions.size());
  for (const auto& [name, partition] : view.partitions) {
    info.partitions.push_back(Describe(name, partition));
  }
  for (const auto& [order, task] : view.history.tasks()) info.tasks.push_back(task);
  info.state = view.state();
  info.detail = view.detail;
  info.base_tables = Copy(view.base_tables);
  info.excluded_tables = Copy(view.excluded_tables);
  info.sync_window = view.sync_window;
  if (view.refresh) info.refresh = Describe(*view.refresh);
  return info;
}

ViewPartition Describe(std::string_view name, const PartitionState& partition) {
  ViewPartition info{std::string(name), partition.epochs, {}, {}};
  for (const Source& source : partition.sources) {
    Names& read = info.sources[std::string(source.table)];
    if (!source.partition.empty()) read.emplace_back(source.partition);
  }
  if (!partition.cause.empty()) info.cause = *partition.cause;
  return info;
}

}  // namespace epochal::state
