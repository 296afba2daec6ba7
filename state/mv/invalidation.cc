// Finds the views and partitions that a change makes stale, and invalidates or raises them.
#include <array>
#include <map>

#include "base/errors.h"
#include "state/mv/handlers.h"
#include "state/mv/lookup.h"

namespace epochal::state {
namespace {

using schema::ViewOf;

// The state holds this text, so its wording is frozen with the level.
std::string ReasonFor(wire::BaseChange::Reader op) {
  constexpr std::array kKinds = {"drop", "truncate", "replace", "recover", "schema change"};
  constexpr unsigned kNamesShown = 3;
  std::string reason =
      fmt::format("{} of {}", kKinds[static_cast<size_t>(op.getKind())], ViewOf(op.getTable()));
  const auto names = op.getPartitions();
  for (unsigned i = 0; i < std::min(names.size(), kNamesShown); ++i) {
    reason.append(i == 0 ? " (" : ", ").append(ViewOf(names[i]));
  }
  if (names.size() > kNamesShown) reason += fmt::format(" and {} more", names.size() - kNamesShown);
  return names.size() == 0 ? reason : reason + ")";
}

// What the named base partitions mean to one view.
struct Hit {
  std::vector<Name> readers;  // May repeat.
  size_t placed = 0;          // How many of the named partitions have a reader.
};

std::map<Name, Hit> FindHits(wire::BaseChange::Reader op, const Dependents& dependents) {
  const std::string_view table = ViewOf(op.getTable());
  std::map<Name, Hit> hits;
  for (const Name& view : dependents.ViewsExposedTo(table)) hits[view];
  for (const auto base_partition : op.getPartitions()) {
    Name last_view;
    for (auto& [view, partition] : dependents.ReadersOf(table, ViewOf(base_partition))) {
      Hit& hit = hits[view];
      hit.readers.push_back(std::move(partition));
      if (std::exchange(last_view, view) != view) ++hit.placed;
    }
  }
  return hits;
}

class Change {
 public:
  Change(wire::BaseChange::Reader op, Context& context)
      : op_(op),
        table_(ViewOf(op.getTable())),
        context_(context),
        dependents_(context.state.dependents),
        cause_(NewCause(context, ReasonFor(op))),
        result_{context.committed, {}, {}} {}

  BaseChanged Run() && {
    const bool schema = op_.getKind() == wire::ChangeKind::SCHEMA;
    if (schema || op_.getKind() == wire::ChangeKind::RECOVER || op_.getPartitions().size() == 0) {
      for (const Name& name : dependents_.ViewsOn(table_)) {
        if (View& view = Visit(name); schema || Follows(view, table_)) InvalidateView(view);
      }
    } else {
      for (const auto& [name, hit] : FindHits(op_, dependents_)) {
        context_.Visited(hit.readers.size());
        if (View& view = Visit(name); Follows(view, table_)) Place(hit, view);
      }
    }
    return std::move(result_);
  }

 private:
  View& Visit(std::string_view name) {
    context_.Visited(1);
    return context_.state.views[name].Mutable();
  }

  void InvalidateView(View& view) {
    Invalidate(view, cause_->reason);
    result_.invalidated.emplace_back(view.name);
  }

  void Place(const Hit& hit, View& view) {
    const bool outside_window = view.sync_window && hit.placed < op_.getPartitions().size();
    if (outside_window || !dependents_.HasSources(table_, view.name)) return InvalidateView(view);

    const std::vector<Name> unsourced = dependents_.Unsourced(view.name);
    std::vector<std::string_view> names(hit.readers.begin(), hit.readers.end());
    names.insert(names.end(), unsourced.begin(), unsourced.end());
    schema::SortNames(names);
    for (const std::string_view name : names) Raise(view.partitions[name], cause_);
    result_.raised.emplace(view.name, Names(names.begin(), names.end()));
    context_.Visited(unsourced.size());
  }

  const wire::BaseChange::Reader op_;
  const std::string_view table_;
  Context& context_;
  const Dependents& dependents_;
  const Cow<Cause> cause_;
  BaseChanged result_;
};

}  // namespace

Outcome Handle(wire::BaseChange::Reader op, Context& context) { return Change(op, context).Run(); }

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
