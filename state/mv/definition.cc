// What a view is: its base tables and its settings.
#include "base/errors.h"
#include "base/text.h"
#include "state/mv/handlers.h"
#include "state/mv/invalidation.h"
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

}  // namespace

Outcome Handle(wire::CreateMv::Reader op, Context& context) {
  const std::string_view name = ViewOf(op.getMv());
  RETURN_IF_ERROR(CheckViewIsNew(context.state, name));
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
  TellOfDroppedView(ViewOf(op.getMv()), context);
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
  if (op.hasSyncWindow()) {
    const bool had_window = std::exchange(view->sync_window, op.getSyncWindow().getValue());
    if (context.state.level >= 4 && had_window && !view->sync_window) {
      Invalidate(*view, "its sync window was removed");
    }
  }
  context.state.dependents.Review(*view);
  context.Visited(view->base_tables.size());
  return context.committed;
}

}  // namespace epochal::state
