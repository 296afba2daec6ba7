#include <unordered_map>

#include "state/mv/view_image.h"

namespace epochal::state {
namespace {

using schema::CopyText;
using schema::TextOf;

// Partitions and tasks are saved this many to a value, which bounds its size.
constexpr size_t kListEntries = 1024;

using CauseNumbers = std::unordered_map<const Cause*, uint32_t>;

// `init` starts a list of the given size in an entry, and `set` fills one of its elements.
template <typename Map, typename Init, typename Set>
void PutLists(const std::string& key, const Map& map, Saver& saver, Init init, const Set& set) {
  auto at = map.begin();
  for (size_t done = 0; done < map.size(); done += kListEntries) {
    saver.Put(Saver::Key(key, done / kListEntries), [&](EntryBuilder out) {
      for (auto element : (out.*init)(std::min(kListEntries, map.size() - done))) {
        set((*at).first, (*at).second, element);
        ++at;
      }
    });
  }
}

void SetView(const View& view, wire::ImageView::Builder out) {
  CopyText(view.name, out.initName(view.name.text().size()));
  out.setIvm(view.ivm);
  out.setTaskHistory(view.task_history);
  if (!view.base_tables.empty()) {
    schema::FillNames(out.initBaseTables(view.base_tables.size()), view.base_tables);
  }
  if (!view.excluded_tables.empty()) {
    schema::FillNames(out.initExcludedTables(view.excluded_tables.size()), view.excluded_tables);
  }
  out.setSyncWindow(view.sync_window);
  if (view.detail) out.setDetail(TextOf(*view.detail));
  SaveAttributes(view.attributes, out);
}

// Saves each cause once, because one long reason can raise every partition. Returns their numbers.
CauseNumbers PutCauses(const std::string& key, const View& view, Saver& saver) {
  CauseNumbers numbers;
  for (const auto& entry : view.partitions) {
    if (entry.second.cause.empty()) continue;
    const Cause& cause = *entry.second.cause;
    if (!numbers.try_emplace(&cause, numbers.size() + 1).second) continue;
    saver.Put(Saver::Key(key, numbers.size()), [&cause](EntryBuilder entry) {
      auto out = entry.initCause();
      out.setIndex(cause.index);
      out.setReason(TextOf(cause.reason));
    });
  }
  return numbers;
}

void PutPartitions(const std::string& key, const View& view, Saver& saver) {
  const CauseNumbers causes = PutCauses(key + "/cause", view, saver);
  const auto set = [&](std::string_view name, const PartitionState& partition,
                       wire::ImageViewPartition::Builder out) {
    CopyText(name, out.initName(name.size()));
    out.setRefreshEpoch(partition.epochs.refresh_epoch);
    out.setLatestEpoch(partition.epochs.latest_epoch);
    if (!partition.cause.empty()) out.setCause(causes.at(&*partition.cause));
    if (partition.sources.empty()) return;
    const Source* source = partition.sources.data();
    for (auto stored : out.initSources(partition.sources.size())) {
      stored.setTable(FindName(view.base_tables, source->table) - view.base_tables.data());
      const std::string_view read = (source++)->partition;
      if (!read.empty()) CopyText(read, stored.initPartition(read.size()));
    }
  };
  PutLists(key + "/partitions", view.partitions, saver, &EntryBuilder::initViewPartitions, set);
}

void PutRefresh(const std::string& key, const Refresh& refresh, Saver& saver) {
  saver.Put(key, [&refresh](EntryBuilder entry) {
    auto out = entry.initRefresh();
    out.setTask(TextOf(refresh.task));
    out.setRoute(static_cast<wire::Route>(refresh.route));
    if (refresh.started_at) out.initStartedAt().setValue(*refresh.started_at);
    out.setRebuiltPartitions(refresh.rebuilt_partitions);
  });
  PutLists(key, refresh.pending, saver, &EntryBuilder::initPending,
           [](std::string_view name, Refresh::Pending pending, wire::ImagePending::Builder out) {
             CopyText(name, out.initName(name.size()));
             out.setCaptured(pending.captured);
             out.setRequested(pending.requested);
           });
}

void PutTasks(const std::string& key, const TaskHistory& history, int level, Saver& saver) {
  if (level == 1) {
    return PutLists(key, history.tasks(), saver, &EntryBuilder::initTasks,
                    [](uint64_t /*order*/, const Task& task, wire::Task::Builder out) {
                      schema::SetTask(task, out);
                    });
  }
  PutLists(key, history.tasks(), saver, &EntryBuilder::initHistory,
           [](uint64_t /*order*/, const TaskInfo& task, wire::ImageTask::Builder out) {
             schema::SetTask(task, out.initTask());
             out.setPlanned(task.route.has_value());
             out.setRoute(static_cast<wire::Route>(task.route.value_or(Route::kIncremental)));
             out.setRebuiltPartitions(task.rebuilt_partitions);
           });
}

}  // namespace

void SaveView(const std::string& key, const View& view, int level, Saver& saver) {
  saver.Put(key, [&view](EntryBuilder out) { SetView(view, out.initView()); });
  PutPartitions(key, view, saver);
  if (view.refresh) PutRefresh(key + "/refresh", *view.refresh, saver);
  PutTasks(key + "/tasks", view.history, level, saver);
}

}  // namespace epochal::state
