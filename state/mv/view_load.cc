#include "state/mv/view_image.h"

namespace epochal::state {
namespace {

using schema::ViewOf;

template <typename T>
void Append(std::vector<T>& sorted, T next) {
  Expect(sorted.empty() || sorted.back() < next, "names are out of order");
  sorted.push_back(std::move(next));
}

}  // namespace

bool ViewLoader::Add(wire::ImageEntry::Reader entry) {
  using Kind = wire::ImageEntry;
  // clang-format off
  switch (entry.which()) {
    case Kind::VIEW:            Add(entry.getView()); break;
    case Kind::CAUSE:           Add(entry.getCause()); break;
    case Kind::VIEW_PARTITIONS: AddAll(entry.getViewPartitions()); break;
    case Kind::REFRESH:         Add(entry.getRefresh()); break;
    case Kind::PENDING:         AddAll(entry.getPending()); break;
    case Kind::TASKS:           AddAll(entry.getTasks()); break;
    case Kind::HISTORY:         AddAll(entry.getHistory()); break;
    default:                    return false;
  }
  // clang-format on
  return true;
}

void ViewLoader::Add(wire::ImageView::Reader stored) {
  view_ = &AddLast(state_.views, ViewOf(stored.getName())).Mutable();
  causes_ = {Cow<Cause>()};
  view_->name = Name(ViewOf(stored.getName()));
  view_->ivm = stored.getIvm();
  view_->task_history = stored.getTaskHistory();
  for (const auto name : stored.getBaseTables()) Append(view_->base_tables, Name(ViewOf(name)));
  for (const auto name : stored.getExcludedTables()) {
    Append(view_->excluded_tables, Name(ViewOf(name)));
  }
  view_->sync_window = stored.getSyncWindow();
  if (stored.hasDetail()) view_->detail = ViewOf(stored.getDetail());
  view_->attributes = WithAttributes(stored.getAttributes());
}

void ViewLoader::Add(wire::ImageCause::Reader stored) {
  causes_.push_back(
      Cow<Cause>::Make(Cause{stored.getIndex(), std::string(ViewOf(stored.getReason()))}));
}

void ViewLoader::Add(wire::ImageViewPartition::Reader stored) {
  View& view = Parent(view_);
  PartitionState& partition = AddLast(view.partitions, ViewOf(stored.getName()));
  partition.epochs = {stored.getRefreshEpoch(), stored.getLatestEpoch()};
  Expect(stored.getCause() < causes_.size(), "a cause is missing");
  partition.cause = causes_[stored.getCause()];
  partition.sources.reserve(stored.getSources().size());
  for (const auto source : stored.getSources()) {
    Expect(source.getTable() < view.base_tables.size(), "a source is in no base table");
    Append(partition.sources,
           Source{view.base_tables[source.getTable()], Name(ViewOf(source.getPartition()))});
  }
}

void ViewLoader::Add(wire::Task::Reader stored, std::optional<Route> route, uint64_t rebuilt) {
  View& view = Parent(view_);
  TaskInfo task{schema::TaskOf(stored), route, rebuilt};
  task.status = EnumOf(task.status, TaskStatus::kCancelled);
  Expect(!view.history.Has(task.id) && !(view.refresh && view.refresh->task == task.id),
         "a task is repeated");
  view.history.Append(std::move(task), view.task_history);
}

void ViewLoader::Add(wire::ImageTask::Reader stored) {
  if (!stored.getPlanned()) return Add(stored.getTask());
  Add(stored.getTask(), EnumOf(stored.getRoute(), Route::kComplete), stored.getRebuiltPartitions());
}

void ViewLoader::Add(wire::ImageRefresh::Reader stored) {
  Parent(view_).refresh = Refresh{std::string(ViewOf(stored.getTask())),
                                  EnumOf(stored.getRoute(), Route::kComplete),
                                  schema::NumberIf(stored.hasStartedAt(), stored.getStartedAt()),
                                  stored.getRebuiltPartitions(),
                                  {}};
}

void ViewLoader::Add(wire::ImagePending::Reader stored) {
  View& view = Parent(view_);
  const std::string_view name = ViewOf(stored.getName());
  Expect(view.refresh && view.partitions.Find(name) != nullptr, "a pending partition is unknown");
  AddLast(view.refresh->pending, name) = {stored.getCaptured(), stored.getRequested()};
}

}  // namespace epochal::state
