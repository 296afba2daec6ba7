#include "state/mv/describe.h"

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

}  // namespace

ViewInfo Describe(const View& view, UsabilityGraph& graph) {
  ViewInfo info;
  info.ivm = view.ivm;
  info.task_history = view.task_history;
  info.partitions.reserve(view.partitions.size());
  for (const auto& [name, partition] : view.partitions) {
    info.partitions.push_back(Describe(view, name, partition, graph));
  }
  for (const auto& [order, task] : view.history.tasks()) info.tasks.push_back(task);
  info.state = view.state();
  info.detail = view.detail;
  info.base_tables = Copy(view.base_tables);
  info.excluded_tables = Copy(view.excluded_tables);
  info.sync_window = view.sync_window;
  if (view.refresh) info.refresh = Describe(*view.refresh);
  info.attributes = CopyOf(view.attributes);
  return info;
}

ViewPartition Describe(const View& view, std::string_view name, const PartitionState& partition,
                       UsabilityGraph& graph) {
  ViewPartition info{std::string(name),
                     partition.epochs,
                     SourcesOf(partition),
                     {},
                     graph.IsUsable(view, name, partition)};
  if (!partition.cause.empty()) info.cause = *partition.cause;
  return info;
}

Sources SourcesOf(const PartitionState& partition) {
  Sources sources;
  for (const Source& source : partition.sources) {
    Names& read = sources[std::string(source.table)];
    if (!source.partition.empty()) read.emplace_back(source.partition);
  }
  return sources;
}

}  // namespace epochal::state
