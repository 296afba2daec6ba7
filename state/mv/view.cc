#include "state/mv/view.h"

namespace epochal::state {

void TaskHistory::Append(Task task, uint64_t limit) {
  const uint64_t order = tasks_.empty() ? 0 : tasks_.back().first + 1;
  ids_[task.id];
  tasks_[order] = std::move(task);
  while (tasks_.size() > limit) {
    ids_.Erase(tasks_.front().second.id);
    tasks_.Erase(uint64_t{tasks_.front().first});
  }
}

ViewInfo Describe(const View& view) {
  ViewInfo info{view.ivm, view.task_history, {}, {}};
  info.partitions.reserve(view.partitions.size());
  for (const auto& [name, epochs] : view.partitions) info.partitions.push_back({name, epochs});
  for (const auto& [order, task] : view.history.tasks()) info.tasks.push_back(task);
  return info;
}

}  // namespace epochal::state
