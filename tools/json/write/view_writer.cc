#include "tools/json/write/view_writer.h"

#include "tools/json/names.h"

namespace epochal::json {
namespace {

void WritePartition(const ViewPartition& partition, Writer& out) {
  WriteEpochs(partition.epochs, out);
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

void WriteView(const state::View& view, Writer& out) {
  out.Name("ivm").Bool(view.ivm);
  out.Name("taskHistory").Number(view.task_history);
  out.Name("state").Text(NameOf(view.state()));
  out.Name("detail").TextOrNull(view.detail);
  out.Name("baseTables").Texts(view.base_tables);
  out.Name("excludedTables").Texts(view.excluded_tables);
  out.Name("syncWindow").Bool(view.sync_window);
  out.Name("partitions").Object([&] {
    for (const auto& entry : view.partitions) {
      out.Name(entry.first).Object([&] {
        WritePartition(Describe(entry.first, entry.second), out);
      });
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
