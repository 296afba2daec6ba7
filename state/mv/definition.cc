// What a view is: its base tables and its settings.
#include <algorithm>

#include "base/errors.h"
#include "base/text.h"
#include "state/mv/handlers.h"
#include "state/mv/lookup.h"

namespace epochal::state {
namespace {

using schema::ViewOf;

std::vector<Name> NamesOf(schema::NameList::Reader list) {
  std::vector<Name> names;
  names.reserve(list.size());
  for (const auto name : list) names.emplace_back(ViewOf(name));
  return names;
}

absl::Status CheckExclusions(const std::vector<Name>& base_tables, schema::NameList::Reader names) {
  for (const auto name : names) {
    if (FindName(base_tables, ViewOf(name)) == nullptr)
      return At("excludedTables", NoBaseTable(base_tables, ViewOf(name)));
  }
  return absl::OkStatus();
}

void Rename(std::vector<Name>& names, const Name& from, const Name& to) {
  std::replace(names.begin(), names.end(), from, to);
  std::sort(names.begin(), names.end());
}

void Rename(std::vector<Source>& sources, const Name& from, const Name& to) {
  for (Source& source : sources) {
    if (source.table == from) source.table = to;
  }
  std::sort(sources.begin(), sources.end());
}

}  // namespace

Outcome Handle(wire::CreateMv::Reader op, Context& context) {
  const std::string_view name = ViewOf(op.getMv());
  if (context.state.views.Find(name) != nullptr) {
    return Fail(Error::kExists, "view {} exists already", Quote(name));
  }
  std::vector<Name> base_tables = NamesOf(op.getBaseTables());
  RETURN_IF_ERROR(CheckExclusions(base_tables, op.getExcludedTables()));

  View& view = context.state.views[name].Mutable();
  view.name = Name(name);
  view.ivm = op.getIvm();
  view.task_history = op.getTaskHistory();
  view.base_tables = std::move(base_tables);
  view.excluded_tables = NamesOf(op.getExcludedTables());
  view.sync_window = op.getSyncWindow();
  context.state.dependents.Add(view);
  return context.committed;
}

Outcome Handle(wire::DropMv::Reader op, Context& context) {
  ASSIGN_OR_RETURN(const View* view, FindView(context.state, ViewOf(op.getMv())));
  for (const auto& entry : view->partitions) context.Visited(1 + entry.second.sources.size());
  context.state.dependents.Remove(*view);
  context.state.views.Erase(ViewOf(op.getMv()));
  return context.committed;
}

Outcome Handle(wire::AlterMv::Reader op, Context& context) {
  ASSIGN_OR_RETURN(View* const view, MutableView(op.getMv(), context.state));
  if (op.hasBaseTables() && !view->base_tables.empty()) {
    return Fail(Error::kRefused,
                "view {} has base tables already; to change them, drop it and create it again",
                Quote(view->name));
  }
  const std::vector<Name> given = NamesOf(op.getBaseTables());
  RETURN_IF_ERROR(
      CheckExclusions(op.hasBaseTables() ? given : view->base_tables, op.getExcludedTables()));

  if (op.hasBaseTables()) {
    view->base_tables = given;
    context.state.dependents.Add(*view);
    context.Visited(view->partitions.size());
  }
  if (op.hasExcludedTables()) {
    for (const Name& table :
         std::exchange(view->excluded_tables, NamesOf(op.getExcludedTables()))) {
      if (FindName(view->excluded_tables, table) != nullptr) continue;
      Invalidate(*view, fmt::format("{} is no longer excluded", table.text()));
    }
  }
  if (op.hasSyncWindow()) view->sync_window = op.getSyncWindow().getValue();
  context.state.dependents.Review(*view);
  context.Visited(view->base_tables.size());
  return context.committed;
}

Outcome Handle(wire::RenameBaseTable::Reader op, Context& context) {
  const Name from(ViewOf(op.getFrom()));
  const Name to(ViewOf(op.getTo()));
  State& state = context.state;
  const std::vector<Name> views = state.dependents.ViewsOn(from);
  for (const Name& name : views) {
    if (FindName((*state.views.Find(name.text()))->base_tables, to) == nullptr) continue;
    return Fail(Error::kExists, "view {} has a base table {} already", Quote(name), Quote(to));
  }
  for (const auto& [view_name, name] : state.dependents.ReadersOf(from, std::nullopt)) {
    View& view = state.views[view_name.text()].Mutable();
    std::vector<Source>& sources = view.partitions[name].sources;
    state.dependents.Remove(view, name, sources);
    Rename(sources, from, to);
    state.dependents.Add(view, name, sources);
    context.Visited(sources.size());
  }
  for (const Name& name : views) {
    View& view = state.views[name.text()].Mutable();
    Rename(view.base_tables, from, to);
    Rename(view.excluded_tables, from, to);
    state.dependents.Rename(view, from, to);
    if (!view.ivm) Invalidate(view, fmt::format("{} was renamed to {}", from.text(), to.text()));
  }
  context.Visited(views.size());
  return context.committed;
}

}  // namespace epochal::state
