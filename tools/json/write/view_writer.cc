#include "tools/json/write/view_writer.h"

#include "state/mv/describe.h"
#include "state/names.h"

namespace epochal::json {
namespace {

void WriteViewPartition(const ViewPartition& partition, Writer& out) {
  WriteEpochs(partition.epochs, out);
  out.Name("usable").Bool(partition.usable);
  out.Name("sources").Object([&] {
    for (const auto& [table, names] : partition.sources) out.Name(table).Texts(names);
  });
  WriteCause(partition.cause, out);
}

void WriteTask(const TaskInfo& task, Writer& out) {
  out.Name("id").Text(task.id);
  out.Name("status").Text(NameOf(task.status));
  if (task.started_at) out.Name("startedAt").Number(*task.started_at);
  if (task.finished_at) out.Name("finishedAt").Number(*task.finished_at);
  if (task.error) out.Name("error").Text(*task.error);
  if (!task.route) return;
  out.Name("route").Text(NameOf(*task.route));
  out.Name("rebuiltPartitions").Number(task.rebuilt_partitions);
}

void WriteRefresh(const state::Refresh& refresh, Writer& out) {
  out.Name("task").Text(refresh.task);
  out.Name("route").Text(NameOf(refresh.route));
  if (refresh.started_at) out.Name("startedAt").Number(*refresh.started_at);
  out.Name("rebuiltPartitions").Number(refresh.rebuilt_partitions);
  out.Name("pending").Array([&] {
    for (const auto& entry : refresh.pending) out.Text(entry.first);
  });
  out.Name("captured").Object([&] {
    for (const auto& [name, pending] : refresh.pending) out.Name(name).Number(pending.captured);
  });
  out.Name("requested").Array([&] {
    for (const auto& [name, pending] : refresh.pending) {
      if (pending.requested) out.Text(name);
    }
  });
}

}  // namespace

void WriteUsability(const Usability& usability, Writer& out) {
  constexpr std::array kKinds = {"", "dirty", "invalidView", "missing"};
  out.Name("usable").Bool(usability.usable());
  if (usability.usable()) return out.Name("obstacle").Null();
  out.Name("obstacle").Object([&] {
    out.Name("kind").Text(kKinds[static_cast<size_t>(usability.obstacle)]);
    out.Name("reason").TextOrNullIfEmpty(usability.reason);
    out.Name("chain").Array([&] {
      for (const Usability::Link& link : usability.chain) {
        out.Object([&] {
          out.Name("mv").Text(link.view);
          out.Name("partition").TextOrNullIfEmpty(link.partition);
        });
      }
    });
  });
}

void WriteEpochs(Epochs epochs, Writer& out) {
  out.Name("refreshEpoch").Number(epochs.refresh_epoch);
  out.Name("latestEpoch").Number(epochs.latest_epoch);
  out.Name("dirty").Bool(epochs.dirty());
}

void WriteCause(const std::optional<Cause>& cause, Writer& out) {
  out.Name("cause").Maybe(cause, [&out](const Cause& known) {
    out.Name("index").Number(known.index);
    out.Name("reason").Text(known.reason);
  });
}

void WriteView(const state::View& view, state::UsabilityGraph& graph, Writer& out,
               std::optional<std::span<const std::string_view>> only) {
  out.Name("ivm").Bool(view.ivm);
  out.Name("taskHistory").Number(view.task_history);
  out.Name("state").Text(NameOf(view.state()));
  out.Name("detail").TextOrNull(view.detail);
  out.Name("baseTables").Texts(view.base_tables);
  out.Name("excludedTables").Texts(view.excluded_tables);
  out.Name("syncWindow").Bool(view.sync_window);
  WriteAttributes(view.attributes, out);
  const auto write_partition = [&](std::string_view name, const state::PartitionState& partition) {
    out.Name(name).Object([&] { WriteViewPartition(Describe(view, name, partition, graph), out); });
  };
  out.Name("partitions").Object([&] {
    if (only) {
      for (const std::string_view name : *only) write_partition(name, *view.partitions.Find(name));
    } else {
      for (const auto& entry : view.partitions) write_partition(entry.first, entry.second);
    }
  });
  out.Name("tasks").Array([&] {
    for (const auto& entry : view.history.tasks()) {
      out.Object([&] { WriteTask(entry.second, out); });
    }
  });
  out.Name("refresh");
  view.refresh ? out.Object([&] { WriteRefresh(*view.refresh, out); }) : out.Null();
}

}  // namespace epochal::json
