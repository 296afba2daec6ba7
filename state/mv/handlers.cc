#include "state/mv/handlers.h"

#include "schema/fail.h"
#include "schema/text.h"

namespace epochal::state {
namespace {

using schema::ViewOf;

// The view that a raw-channel operation may change.
template <typename Op>
absl::StatusOr<View*> ViewToAlter(Op op, State& state) {
  const std::string_view name = ViewOf(op.getMv());
  Cow<View>* view = state.views.FindMutable(name);
  if (view == nullptr) return NoSuch("view", name, state.views);
  if (op.hasPartitionStates() && !(*view)->ivm) {
    return Fail(Error::kRefused,
                "view {} is not incrementally maintained; leave out partitionStates", Quote(name));
  }
  return &view->Mutable();
}

template <typename Op>
void SetStates(Op op, View& view) {
  if (!op.hasPartitionStates()) return;
  if (!op.getMerge()) view.partitions = {};
  for (const auto entry : op.getPartitionStates()) {
    const auto epochs = entry.getValue();
    view.partitions[ViewOf(entry.getName())] = {epochs.getRefreshEpoch(), epochs.getLatestEpoch()};
  }
}

}  // namespace

Outcome Handle(wire::CreateMv::Reader op, Context& context) {
  const std::string_view name = ViewOf(op.getMv());
  if (context.state.views.Find(name) != nullptr) {
    return Fail(Error::kExists, "view {} exists already", Quote(name));
  }
  View& view = context.state.views[name].Mutable();
  view.ivm = op.getIvm();
  view.task_history = op.getTaskHistory();
  return context.committed;
}

Outcome Handle(wire::DropMv::Reader op, Context& context) {
  const std::string_view name = ViewOf(op.getMv());
  if (const auto view = FindView(context.state, name); !view.ok()) return view.status();
  context.state.views.Erase(name);
  return context.committed;
}

Outcome Handle(wire::AlterPartitionStates::Reader op, Context& context) {
  const absl::StatusOr<View*> view = ViewToAlter(op, context.state);
  if (!view.ok()) return view.status();
  SetStates(op, **view);
  return context.committed;
}

Outcome Handle(wire::AddTask::Reader op, Context& context) {
  const absl::StatusOr<View*> found = ViewToAlter(op, context.state);
  if (!found.ok()) return found.status();
  View& view = **found;
  Task task = schema::TaskOf(op.getTask());
  if (view.history.Has(task.id)) {
    return Fail(Error::kExists, "task {} is in the view's history already", Quote(task.id));
  }
  view.history.Append(std::move(task), view.task_history);
  SetStates(op, view);
  return context.committed;
}

}  // namespace epochal::state
