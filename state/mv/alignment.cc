// Which partitions a view has: as its base tables imply, or as the raw channel says.
#include <algorithm>

#include "base/errors.h"
#include "base/text.h"
#include "state/mv/handlers.h"
#include "state/mv/invalidation.h"
#include "state/mv/lookup.h"

namespace epochal::state {
namespace {

using schema::ViewOf;
using StoredSources = capnp::List<wire::TableSources>::Reader;

// The view's partitions that the entries, which are sorted by name, leave out.
template <typename Entries>
std::vector<Name> LeftOut(Entries entries, const View& view) {
  std::vector<Name> left_out;
  unsigned next = 0;
  for (const auto& [name, partition] : view.partitions) {
    while (next < entries.size() && name > ViewOf(entries[next].getName())) ++next;
    if (next == entries.size() || name != ViewOf(entries[next].getName())) left_out.push_back(name);
  }
  return left_out;
}

std::vector<Name> KnownAmong(schema::NameList::Reader names, const View& view) {
  std::vector<Name> known;
  for (const auto name : names) {
    if (view.partitions.Find(ViewOf(name)) != nullptr) known.emplace_back(ViewOf(name));
  }
  return known;
}

void ErasePartitions(const std::vector<Name>& names, View& view, Context& context) {
  for (const Name& name : names) {
    const std::vector<Source>& sources = view.partitions.Find(name)->sources;
    context.state.dependents.Remove(view, name, sources);
    context.Visited(1 + sources.size());
    view.partitions.Erase(name);
    if (view.refresh) view.refresh->pending.Erase(name);
  }
}

// Visits (table, partition) in the order and the form of Source.
template <typename Visit>
void ForEachSource(StoredSources stored, const Visit& visit) {
  for (const auto entry : stored) {
    if (entry.getValue().size() == 0) visit(ViewOf(entry.getName()), std::string_view());
    for (const auto name : entry.getValue()) visit(ViewOf(entry.getName()), ViewOf(name));
  }
}

// Most syncs change few partitions, and this check saves copying the unchanged ones.
bool AreSame(const std::vector<Source>& sources, StoredSources stored) {
  size_t at = 0;
  bool same = true;
  ForEachSource(stored, [&](std::string_view table, std::string_view partition) {
    same = same && at < sources.size() && sources[at].table == table &&
           sources[at].partition == partition;
    ++at;
  });
  return same && at == sources.size();
}

std::vector<Source> ReadSources(StoredSources stored, const View& view) {
  std::vector<Source> sources;
  ForEachSource(stored, [&](std::string_view table, std::string_view partition) {
    sources.push_back({*FindName(view.base_tables, table), Name(partition)});
  });
  sources.shrink_to_fit();
  return sources;
}

bool LosesSource(const View& view, const std::vector<Source>& before,
                 const std::vector<Source>& after) {
  return std::any_of(before.begin(), before.end(), [&](const Source& source) {
    return !source.partition.empty() && Follows(view, source.table) &&
           !std::binary_search(after.begin(), after.end(), source);
  });
}

// A base view's partition that is new to its reader was filled by a rebuild, which no stream shows.
bool GainsSourceInView(const State& state, const View& view, const std::vector<Source>& before,
                       const std::vector<Source>& after) {
  return std::any_of(after.begin(), after.end(), [&](const Source& source) {
    return !source.partition.empty() && !std::binary_search(before.begin(), before.end(), source) &&
           FindFollowedView(state, view, source.table) != nullptr;
  });
}

template <typename Op>
absl::StatusOr<View*> ViewToAlter(Op op, State& state) {
  return op.hasPartitionStates() ? MutableIvmView(op.getMv(), state)
                                 : MutableView(op.getMv(), state);
}

// Returns the partitions that it removed, or whose refresh epoch it changed.
template <typename Op>
std::vector<Name> SetStates(Op op, View& view, Context& context) {
  std::vector<Name> replaced;
  if (!op.hasPartitionStates()) return replaced;
  Dependents& dependents = context.state.dependents;
  if (!op.getMerge()) replaced = LeftOut(op.getPartitionStates(), view);
  ErasePartitions(replaced, view, context);
  context.Visited(view.base_tables.size());
  for (const auto entry : op.getPartitionStates()) {
    const std::string_view name = ViewOf(entry.getName());
    PartitionState* partition = view.partitions.FindMutable(name);
    if (partition == nullptr) {
      const Name added(name);
      partition = &view.partitions[added];
      dependents.Add(view, added, {});
    }
    const Epochs epochs{entry.getValue().getRefreshEpoch(), entry.getValue().getLatestEpoch()};
    if (epochs.refresh_epoch != partition->epochs.refresh_epoch) replaced.emplace_back(name);
    partition->epochs = epochs;
    partition->cause = {};
    if (view.refresh) view.refresh->pending.Erase(name);
  }
  dependents.Review(view);
  return replaced;
}

}  // namespace

Outcome Handle(wire::SyncPartitions::Reader op, Context& context) {
  ASSIGN_OR_RETURN(View* const view, MutableIvmView(op.getMv(), context.state));
  for (const auto entry : op.getPartitions()) {
    for (const auto table : entry.getValue()) {
      if (FindName(view->base_tables, ViewOf(table.getName())) != nullptr) continue;
      return At("partitions." + Quote(ViewOf(entry.getName())),
                NoBaseTable(view->base_tables, ViewOf(table.getName())));
    }
  }

  Dependents& dependents = context.state.dependents;
  const Cow<Cause> is_new = NewCause(context, "new partition");
  const Cow<Cause> lost_source = NewCause(context, "lost a source");
  const Cow<Cause> gained_source = NewCause(context, "gained a source");
  const std::vector<Name> dropped =
      op.getMerge() ? KnownAmong(op.getDrop(), *view) : LeftOut(op.getPartitions(), *view);
  ErasePartitions(dropped, *view, context);
  context.Visited(view->base_tables.size());
  for (const auto entry : op.getPartitions()) {
    const PartitionState* known = view->partitions.Find(ViewOf(entry.getName()));
    if (known != nullptr && AreSame(known->sources, entry.getValue())) continue;
    const Name name(ViewOf(entry.getName()));
    std::vector<Source> sources = ReadSources(entry.getValue(), *view);
    const bool added = known == nullptr;
    PartitionState& partition = view->partitions[name];
    if (added) {
      Raise(partition, is_new);
    } else {
      if (LosesSource(*view, partition.sources, sources)) {
        Raise(partition, lost_source);
      } else if (GainsSourceInView(context.state, *view, partition.sources, sources)) {
        Raise(partition, gained_source);
      }
      dependents.Remove(*view, name, partition.sources);
    }
    context.Visited(partition.sources.size() + sources.size());
    partition.sources = std::move(sources);
    dependents.Add(*view, name, partition.sources);
  }
  dependents.Review(*view);
  TellOfReplacedPartitions(view->name, {dropped.begin(), dropped.end()}, context);
  return context.committed;
}

Outcome Handle(wire::AlterPartitionStates::Reader op, Context& context) {
  ASSIGN_OR_RETURN(View* const view, ViewToAlter(op, context.state));
  const std::vector<Name> replaced = SetStates(op, *view, context);
  TellOfReplacedPartitions(view->name, {replaced.begin(), replaced.end()}, context);
  return context.committed;
}

Outcome Handle(wire::AddTask::Reader op, Context& context) {
  ASSIGN_OR_RETURN(View* const view, ViewToAlter(op, context.state));
  Task task = schema::TaskOf(op.getTask());
  RETURN_IF_ERROR(CheckTaskIsNew(*view, task.id));

  const bool rewritten = task.status == TaskStatus::kSuccess && (!view->ivm || view->detail);
  if (task.status == TaskStatus::kSuccess) view->detail.reset();
  view->history.Append({std::move(task), std::nullopt}, view->task_history);
  const std::vector<Name> replaced = SetStates(op, *view, context);
  if (rewritten) {
    TellOfRewrittenView(view->name, context);
  } else {
    TellOfReplacedPartitions(view->name, {replaced.begin(), replaced.end()}, context);
  }
  return context.committed;
}

}  // namespace epochal::state
