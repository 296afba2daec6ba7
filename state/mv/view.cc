#include "state/mv/view.h"

#include <algorithm>
#include <functional>

namespace epochal::state {
namespace {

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

SyncPartitions ChangesToAlign(const View& view, const PartitionSources& partitions) {
  SyncPartitions changes{.mv = std::string(view.name), .merge = true};
  auto known = view.partitions.begin();
  const auto end = view.partitions.end();
  for (const auto& listed : partitions) {
    for (; known != end && (*known).first < listed.first; ++known) {
      changes.drop.emplace_back((*known).first);
    }
    const bool is_known = known != end && (*known).first == listed.first;
    if (!is_known || !AreListed((*known).second.sources, listed.second)) {
      changes.partitions.insert(changes.partitions.end(), listed);
    }
    if (is_known) ++known;
  }
  for (; known != end; ++known) changes.drop.emplace_back((*known).first);
  return changes;
}

void Raise(PartitionState& partition, const Cow<Cause>& cause) {
  Epochs& epochs = partition.epochs;
  epochs.latest_epoch = std::max(epochs.latest_epoch, epochs.refresh_epoch) + 1;
  partition.cause = cause;
}

void Invalidate(View& view, std::string_view reason) {
  view.detail = reason;
  CancelRefresh(view);
}

void EndRefresh(View& view, Task outcome) {
  const Refresh refresh = *std::exchange(view.refresh, std::nullopt);
  outcome.id = refresh.task;
  outcome.started_at = refresh.started_at;
  view.history.Append({std::move(outcome), refresh.route, refresh.rebuilt_partitions},
                      view.task_history);
}

void CancelRefresh(View& view) {
  if (view.refresh) EndRefresh(view, {.status = TaskStatus::kCancelled});
}

}  // namespace epochal::state
