// Finds the views and partitions that a change makes stale, and invalidates or raises them.
#include "state/mv/invalidation.h"

#include <array>
#include <map>

#include "base/errors.h"
#include "state/mv/handlers.h"
#include "state/mv/lookup.h"

namespace epochal::state {
namespace {

using schema::ViewOf;
using wire::ChangeKind;

// A change to a base table, or to a view that serves as one.
struct Change {
  std::string_view table;
  ChangeKind kind = ChangeKind::DROP;
  std::vector<std::string_view> partitions;  // Sorted. None means the whole table.
  std::string_view event;                    // What the reason calls it.
  bool of_view = false;  // Then it spares that view, for which its own name means a table.
};

// The state holds this text, so its wording is frozen with the level.
std::string ReasonFor(const Change& change) {
  constexpr size_t kNamesShown = 3;
  const std::vector<std::string_view>& names = change.partitions;
  std::string reason = fmt::format("{} of {}", change.event, change.table);
  for (size_t i = 0; i < std::min(names.size(), kNamesShown); ++i) {
    reason.append(i == 0 ? " (" : ", ").append(names[i]);
  }
  if (names.size() > kNamesShown) reason += fmt::format(" and {} more", names.size() - kNamesShown);
  return names.empty() ? reason : reason + ")";
}

// What the named base partitions mean to one view.
struct Hit {
  std::vector<Name> readers;  // May repeat.
  size_t placed = 0;          // How many of the named partitions have a reader.
};

std::map<Name, Hit> FindHits(const Change& change, const Dependents& dependents) {
  std::map<Name, Hit> hits;
  for (const Name& view : dependents.ViewsExposedTo(change.table)) hits[view];
  for (const std::string_view base_partition : change.partitions) {
    Name last_view;
    for (auto& [view, partition] : dependents.ReadersOf(change.table, base_partition)) {
      Hit& hit = hits[view];
      hit.readers.push_back(std::move(partition));
      if (std::exchange(last_view, view) != view) ++hit.placed;
    }
  }
  return hits;
}

// Carries a change to the views on its table.
class Propagation {
 public:
  Propagation(const Change& change, Context& context)
      : change_(change),
        table_(change.table),
        context_(context),
        dependents_(context.state.dependents),
        cause_(NewCause(context, ReasonFor(change))),
        result_{context.committed, {}, {}} {}

  BaseChanged Run() && {
    const bool schema = change_.kind == ChangeKind::SCHEMA;
    if (schema || change_.kind == ChangeKind::RECOVER || change_.partitions.empty()) {
      for (const Name& name : dependents_.ViewsOn(table_)) {
        if (Spares(name)) continue;
        if (View& view = Visit(name); schema || Follows(view, table_)) InvalidateView(view);
      }
    } else {
      for (const auto& [name, hit] : FindHits(change_, dependents_)) {
        context_.Visited(hit.readers.size());
        if (Spares(name)) continue;
        if (View& view = Visit(name); Follows(view, table_)) Place(hit, view);
      }
    }
    return std::move(result_);
  }

 private:
  bool Spares(const Name& view) const { return change_.of_view && view == table_; }

  View& Visit(std::string_view name) {
    context_.Visited(1);
    return context_.state.views[name].Mutable();
  }

  void InvalidateView(View& view) {
    Invalidate(view, cause_->reason);
    result_.invalidated.emplace_back(view.name);
  }

  void Place(const Hit& hit, View& view) {
    const bool outside_window = view.sync_window && hit.placed < change_.partitions.size();
    if (outside_window || !dependents_.HasSources(table_, view.name)) return InvalidateView(view);

    const std::vector<Name> unsourced = dependents_.Unsourced(view.name);
    std::vector<std::string_view> names(hit.readers.begin(), hit.readers.end());
    names.insert(names.end(), unsourced.begin(), unsourced.end());
    schema::SortNames(names);
    for (const std::string_view name : names) Raise(view.partitions[name], cause_);
    result_.raised.emplace(view.name, Names(names.begin(), names.end()));
    context_.Visited(unsourced.size());
  }

  const Change& change_;
  const std::string_view table_;
  Context& context_;
  const Dependents& dependents_;
  const Cow<Cause> cause_;
  BaseChanged result_;
};

void Imply(const Change& change, Context& context) {
  if (context.state.level >= 4) Propagation(change, context).Run();
}

}  // namespace

void TellOfDroppedView(std::string_view view, Context& context) {
  Imply({view, ChangeKind::SCHEMA, {}, "drop", /*of_view=*/true}, context);
}

void TellOfRewrittenView(std::string_view view, Context& context) {
  Imply({view, ChangeKind::REPLACE, {}, "rebuild", /*of_view=*/true}, context);
}

void TellOfReplacedPartitions(std::string_view view, std::vector<std::string_view> partitions,
                              Context& context) {
  if (partitions.empty()) return;
  schema::SortNames(partitions);
  Imply({view, ChangeKind::REPLACE, std::move(partitions), "replace", /*of_view=*/true}, context);
}

void TellOfDroppedTable(std::string_view table, Context& context) {
  Imply({table, ChangeKind::SCHEMA, {}, "drop"}, context);
}

Outcome Handle(wire::BaseChange::Reader op, Context& context) {
  constexpr std::array kEvents = {"drop", "truncate", "replace", "recover", "schema change"};
  const Change change{ViewOf(op.getTable()), op.getKind(), schema::ViewsOf(op.getPartitions()),
                      kEvents[static_cast<size_t>(op.getKind())]};
  return Propagation(change, context).Run();
}

Outcome Handle(wire::InvalidateMv::Reader op, Context& context) {
  if (!op.hasPartitions()) {
    ASSIGN_OR_RETURN(View* const view, MutableView(op.getMv(), context.state));
    Invalidate(*view, ViewOf(op.getReason()));
    return context.committed;
  }
  ASSIGN_OR_RETURN(View* const view, MutableIvmView(op.getMv(), context.state));
  RETURN_IF_ERROR(CheckPartitionsExist(*view, op.getPartitions()));
  const Cow<Cause> cause = NewCause(context, std::string(ViewOf(op.getReason())));
  for (const auto name : op.getPartitions()) Raise(view->partitions[ViewOf(name)], cause);
  return context.committed;
}

}  // namespace epochal::state
