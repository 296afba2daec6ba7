// A refresh, from its plan to the history.
#include "base/errors.h"
#include "base/text.h"
#include "state/mv/handlers.h"
#include "state/mv/invalidation.h"
#include "state/mv/lookup.h"

namespace epochal::state {
namespace {

using schema::ViewOf;

bool AllDirty(const View& view) {
  for (const auto& [name, partition] : view.partitions) {
    if (!partition.epochs.dirty()) return false;
  }
  return !view.partitions.empty();
}

Route RouteFor(wire::BeginRefresh::Reader op, const View& view) {
  const auto mode = static_cast<Route>(op.getMode());
  if (view.state() == ViewState::kSchemaChange || op.getStreamUnusable()) return Route::kComplete;
  return mode == Route::kIncremental && AllDirty(view) ? Route::kComplete : mode;
}

// Why a clean partition is rebuilt. The state holds this text, so it is frozen with the level.
std::string ReasonFor(wire::BeginRefresh::Reader op, const View& view) {
  const std::string_view why = op.getStreamUnusable() ? "the stream is unusable"
                               : view.detail          ? "the view is invalid"
                                                      : "on request";
  return fmt::format("refresh {}: {}", ViewOf(op.getTask()), why);
}

// Returns the operation's view, or kStale unless the operation's task is its running refresh.
template <typename Op>
absl::StatusOr<View*> RefreshingView(Op op, State& state) {
  ASSIGN_OR_RETURN(View* const view, MutableView(op.getMv(), state));
  const std::string_view task = ViewOf(op.getTask());
  if (view->refresh && view->refresh->task == task) return view;
  constexpr bool kWrote = std::is_same_v<Op, wire::CommitBatch::Reader>;
  return Fail(Error::kStale, "task {} {}{}", Quote(task),
              view->history.Has(task) ? "has ended or was cancelled" : "is not running",
              kWrote ? "; stop it, and raise any partition that it has just written" : "");
}

}  // namespace

Outcome Handle(wire::BeginRefresh::Reader op, Context& context) {
  ASSIGN_OR_RETURN(View* const view, MutableIvmView(op.getMv(), context.state));
  RETURN_IF_ERROR(CheckTaskIsNew(*view, ViewOf(op.getTask())));
  RETURN_IF_ERROR(CheckPartitionsExist(*view, op.getPartitions()));

  CancelRefresh(*view);
  RefreshPlanned plan{context.committed, RouteFor(op, *view), {}, {}};
  Refresh& refresh = view->refresh.emplace();
  refresh.task = ViewOf(op.getTask());
  refresh.route = plan.route;
  refresh.started_at = schema::NumberIf(op.hasStartedAt(), op.getStartedAt());

  for (const auto name : op.getPartitions()) refresh.pending[ViewOf(name)].requested = true;
  if (plan.route != Route::kPartitions) {
    context.Visited(view->partitions.size());
    for (const auto& [name, partition] : view->partitions) {
      if (plan.route == Route::kComplete || partition.epochs.dirty()) {
        refresh.pending[name].requested |= op.getMode() == wire::Route::COMPLETE;
      } else {
        plan.catch_up.emplace_back(name);
      }
    }
  }

  // Clean partitions are raised before their rebuild, so that a crash during it leaves them dirty.
  const Cow<Cause> cause = NewCause(context, ReasonFor(op, *view));
  for (const auto& entry : refresh.pending) plan.rebuild.emplace_back(entry.first);
  for (const std::string_view name : plan.rebuild) {
    PartitionState& partition = view->partitions[name];
    if (!partition.epochs.dirty()) Raise(partition, cause);
    refresh.pending[name].captured = partition.epochs.latest_epoch;
  }
  return plan;
}

Outcome Handle(wire::BeginBatch::Reader op, Context& context) {
  ASSIGN_OR_RETURN(View* const view, RefreshingView(op, context.state));
  for (const auto name : op.getPartitions()) {
    if (Refresh::Pending* pending = view->refresh->pending.FindMutable(ViewOf(name))) {
      pending->captured = view->partitions.Find(ViewOf(name))->epochs.latest_epoch;
    }
  }
  return context.committed;
}

Outcome Handle(wire::CommitBatch::Reader op, Context& context) {
  ASSIGN_OR_RETURN(View* const view, RefreshingView(op, context.state));
  Refresh& refresh = *view->refresh;
  BatchCommitted result{context.committed, {}, {}};
  std::vector<std::string_view> replaced;
  for (const auto text : op.getPartitions()) {
    const std::string_view name = ViewOf(text);
    const Refresh::Pending* pending = refresh.pending.Find(name);
    (pending != nullptr ? result.published : result.skipped).emplace_back(name);
    if (pending == nullptr) continue;
    PartitionState& partition = view->partitions[name];
    if (pending->captured > partition.epochs.refresh_epoch) {
      partition.epochs.refresh_epoch = pending->captured;
      replaced.push_back(name);
    }
    if (!partition.epochs.dirty()) partition.cause = {};
    if (!pending->requested) ++refresh.rebuilt_partitions;
    refresh.pending.Erase(name);
  }
  TellOfReplacedPartitions(view->name, std::move(replaced), context);
  return result;
}

Outcome Handle(wire::FinishRefresh::Reader op, Context& context) {
  ASSIGN_OR_RETURN(View* const view, RefreshingView(op, context.state));
  const Refresh& refresh = *view->refresh;
  Task outcome{.status = static_cast<TaskStatus>(op.getStatus()),
               .finished_at = schema::NumberIf(op.hasFinishedAt(), op.getFinishedAt())};
  if (op.hasError()) outcome.error = ViewOf(op.getError());
  const bool success = outcome.status == TaskStatus::kSuccess;
  if (success && !refresh.pending.empty()) {
    return Fail(Error::kRefused,
                "partition {} is still pending ({} in all); commit it, or finish as failed",
                Quote(refresh.pending.front().first), refresh.pending.size());
  }

  if (success && refresh.route == Route::kComplete) view->detail.reset();
  const RefreshFinished result{context.committed, refresh.rebuilt_partitions};
  EndRefresh(*view, std::move(outcome));
  return result;
}

}  // namespace epochal::state
