// A materialized view.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "epochal/operations.h"
#include "epochal/values.h"
#include "state/cow_map.h"

namespace epochal::state {

// A view's newest tasks, which can be looked up by id.
class TaskHistory {
 public:
  bool Has(std::string_view id) const { return ids_.Find(id) != nullptr; }

  // Adds a task with a new id, and forgets the oldest beyond `limit`.
  void Append(Task task, uint64_t limit);

  // Oldest first. The keys only give the order.
  const CowMap<uint64_t, Task>& tasks() const { return tasks_; }

 private:
  CowMap<uint64_t, Task> tasks_;
  CowMap<std::string, std::monostate> ids_;
};

struct View {
  bool ivm = true;
  uint64_t task_history = 0;
  CowMap<std::string, Epochs> partitions;
  TaskHistory history;
};

ViewInfo Describe(const View& view);

}  // namespace epochal::state
