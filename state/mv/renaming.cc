// New names for base tables and views, and what they mean to the views built on them. The state
// holds the reasons given here, so their wording is frozen with the level.
#include <algorithm>

#include "base/errors.h"
#include "base/text.h"
#include "state/mv/handlers.h"
#include "state/mv/lookup.h"

namespace epochal::state {
namespace {

using schema::ViewOf;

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

View& KnownView(const Name& name, State& state) { return state.views[name.text()].Mutable(); }

// The views that have `table` as a base table, but for `spared`.
std::vector<Name> ViewsOn(const Name& table, const Name& spared, const State& state) {
  std::vector<Name> views = state.dependents.ViewsOn(table);
  std::erase(views, spared);
  return views;
}

std::string WasRenamed(const Name& from, const Name& to) {
  return fmt::format("{} was renamed to {}", from.text(), to.text());
}

// Renames the base table in all its views but `spared`, or refuses and changes nothing.
absl::Status RenameInViews(const Name& from, const Name& to, const Name& spared, Context& context) {
  State& state = context.state;
  const std::vector<Name> views = ViewsOn(from, spared, state);
  for (const Name& name : views) {
    if (FindName((*state.views.Find(name.text()))->base_tables, to) == nullptr) continue;
    return Fail(Error::kExists, "view {} has a base table {} already", Quote(name), Quote(to));
  }
  for (const auto& [view_name, name] : state.dependents.ReadersOf(from, std::nullopt)) {
    if (view_name == spared) continue;
    View& view = KnownView(view_name, state);
    std::vector<Source>& sources = view.partitions[name].sources;
    state.dependents.Remove(view, name, sources);
    Rename(sources, from, to);
    state.dependents.Add(view, name, sources);
    context.Visited(sources.size());
  }
  for (const Name& name : views) {
    View& view = KnownView(name, state);
    Rename(view.base_tables, from, to);
    Rename(view.excluded_tables, from, to);
    state.dependents.Rename(view, from, to);
    if (!view.ivm) Invalidate(view, WasRenamed(from, to));
  }
  context.Visited(views.size());
  return absl::OkStatus();
}

void InvalidateAll(const std::vector<Name>& views, std::string_view reason, Context& context) {
  for (const Name& name : views) Invalidate(KnownView(name, context.state), reason);
  context.Visited(views.size());
}

// Takes a view out of the state, to be put back under another name.
Cow<View> TakeView(const Name& name, Context& context) {
  Cow<View> view = std::move(context.state.views[name.text()]);
  context.state.views.Erase(name.text());
  context.state.dependents.Remove(*view);
  for (const auto& entry : view->partitions) context.Visited(2 + 2 * entry.second.sources.size());
  return view;
}

void PutView(const Name& name, Cow<View> view, State& state) {
  view.Mutable().name = name;
  CancelRefresh(view.Mutable());
  state.dependents.Add(*view);
  state.views[name.text()] = std::move(view);
}

}  // namespace

Outcome Handle(wire::RenameBaseTable::Reader op, Context& context) {
  const Name from(ViewOf(op.getFrom()));
  const Name to(ViewOf(op.getTo()));
  const State& state = context.state;
  // A name that is another view's before or after the change means other rows than it did.
  std::vector<Name> misled;
  if (state.level >= 4) misled = state.dependents.ViewsOn(from);
  std::erase_if(misled, [&](const Name& view) {
    const auto is_other_view = [&](const Name& name) {
      return name != view && state.views.Find(name.text()) != nullptr;
    };
    return !is_other_view(from) && !is_other_view(to);
  });
  RETURN_IF_ERROR(RenameInViews(from, to, Name(), context));
  InvalidateAll(misled, WasRenamed(from, to), context);
  return context.committed;
}

Outcome Handle(wire::RenameMv::Reader op, Context& context) {
  const Name from(ViewOf(op.getMv()));
  const Name to(ViewOf(op.getTo()));
  State& state = context.state;
  RETURN_IF_ERROR(FindView(state, from).status());
  RETURN_IF_ERROR(CheckViewIsNew(state, to));
  const std::vector<Name> misled = ViewsOn(to, /*spared=*/from, state);
  RETURN_IF_ERROR(RenameInViews(from, to, /*spared=*/from, context));
  InvalidateAll(misled, WasRenamed(from, to), context);
  PutView(to, TakeView(from, context), state);
  return context.committed;
}

Outcome Handle(wire::SwapMvs::Reader op, Context& context) {
  const Name first(ViewOf(op.getMv()));
  const Name second(ViewOf(op.getWith()));
  State& state = context.state;
  ASSIGN_OR_RETURN(const View* const first_view, FindView(state, first));
  ASSIGN_OR_RETURN(const View* const second_view, FindView(state, second));
  for (const View* view : {first_view, second_view}) {
    for (const Name& name : {first, second}) {
      if (FindName(view->base_tables, name) == nullptr) continue;
      return Fail(Error::kRefused,
                  "view {} has a base table {}, which the swap would turn into something else; "
                  "rename the views instead",
                  Quote(view->name), Quote(name));
    }
  }

  const std::string reason = fmt::format("{} was swapped with {}", first.text(), second.text());
  InvalidateAll(state.dependents.ViewsOn(first), reason, context);
  InvalidateAll(state.dependents.ViewsOn(second), reason, context);
  Cow<View> was_first = TakeView(first, context);
  PutView(first, TakeView(second, context), state);
  PutView(second, std::move(was_first), state);
  return context.committed;
}

}  // namespace epochal::state
