#include "schema/wire.h"

#include <algorithm>

namespace epochal::schema {

void SortNames(std::vector<std::string_view>& names) {
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
}

Task TaskOf(wire::Task::Reader task) {
  return {.id = std::string(ViewOf(task.getId())),
          .status = static_cast<TaskStatus>(task.getStatus()),
          .started_at = NumberIf(task.hasStartedAt(), task.getStartedAt()),
          .finished_at = NumberIf(task.hasFinishedAt(), task.getFinishedAt()),
          .error =
              task.hasError() ? std::optional<std::string>(ViewOf(task.getError())) : std::nullopt};
}

void SetTask(const Task& task, wire::Task::Builder out) {
  out.setId(TextOf(task.id));
  out.setStatus(static_cast<wire::TaskStatus>(task.status));
  if (task.started_at) out.initStartedAt().setValue(*task.started_at);
  if (task.finished_at) out.initFinishedAt().setValue(*task.finished_at);
  if (task.error) out.setError(TextOf(*task.error));
}

}  // namespace epochal::schema
