#include "schema/wire.h"

#include <algorithm>
#include <bit>
#include <charconv>

namespace epochal::schema {

void SortNames(std::vector<std::string_view>& names) {
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
}

std::vector<std::string_view> ViewsOf(NameList::Reader list) {
  std::vector<std::string_view> names;
  names.reserve(list.size());
  for (const auto name : list) names.push_back(ViewOf(name));
  return names;
}

void SetNumeric(std::variant<int64_t, double> number, wire::Numeric::Builder out) {
  if (const double* real = std::get_if<double>(&number)) {
    out.setType(wire::ComparisonType::DOUBLE);
    out.setBits(*real == 0 ? 0 : std::bit_cast<uint64_t>(*real));  // -0 is stored as 0.
  } else {
    out.setBits(std::get<int64_t>(number));
  }
}

wire::Parallel DefaultParallel(wire::CreateTable::Reader op) {
  const bool order_sensitive =
      op.getUpsert() == wire::UpsertMode::PARTIAL || op.getDropOutOfOrder();
  return order_sensitive ? wire::Parallel::DISALLOW_ALWAYS : wire::Parallel::ALLOW_ALWAYS;
}

std::optional<std::pair<uint32_t, uint64_t>> DigestEntryOf(wire::PartitionDigest::Reader entry) {
  const std::string_view name = ViewOf(entry.getName());
  const std::string_view hex = ViewOf(entry.getValue());
  uint32_t number = 0;
  uint64_t total = 0;
  std::from_chars(name.begin(), name.end(), number);
  if (std::to_string(number) != name || number > kMaxCount || hex.size() != 2 * sizeof(total) ||
      std::from_chars(hex.begin(), hex.end(), total, 16).ptr != hex.end()) {
    return std::nullopt;
  }
  return std::pair(number, total);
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
