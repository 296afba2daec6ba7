// A materialized view.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "epochal/values.h"
#include "state/cow/cow_map.h"
#include "state/cow/name.h"

namespace epochal::state {

// A view's newest tasks, which can be looked up by id.
class TaskHistory {
 public:
  bool Has(std::string_view id) const { return ids_.Find(id) != nullptr; }

  // Adds a task with a new id, and forgets the oldest beyond `limit`.
  void Append(TaskInfo task, uint64_t limit);

  // Oldest first. The keys only give the order.
  const CowMap<uint64_t, TaskInfo>& tasks() const { return tasks_; }

 private:
  CowMap<uint64_t, TaskInfo> tasks_;
  CowSet<std::string> ids_;
};

struct Source {
  Name table;
  Name partition;  // Empty if the sources name the table and none of its partitions.

  auto operator<=>(const Source&) const = default;
};

struct PartitionState {
  Epochs epochs;
  Cow<Cause> cause;             // Shared by all that one operation raised. Empty while clean.
  std::vector<Source> sources;  // Sorted. None means unknown.
};

struct Refresh {
  struct Pending {
    uint64_t captured = 0;   // The epoch that its commit publishes.
    bool requested = false;  // The request asked for it.
  };

  std::string task;
  Route route = Route::kIncremental;
  std::optional<uint64_t> started_at;
  uint64_t rebuilt_partitions = 0;
  CowMap<Name, Pending> pending;
};

// Dependents must hear of any change to the base tables, the window, the partitions' names or
// their sources.
struct View {
  Name name;
  bool ivm = true;
  bool sync_window = false;
  uint64_t task_history = 0;
  std::vector<Name> base_tables;      // Sorted,
  std::vector<Name> excluded_tables;  // and so are these.
  std::optional<std::string> detail;  // The state is schemaChange while there is one.
  CowMap<Name, PartitionState> partitions;
  TaskHistory history;
  std::optional<Refresh> refresh;

  ViewState state() const { return detail ? ViewState::kSchemaChange : ViewState::kNormal; }
};

// In a sorted list. Null if it is not there.
const Name* FindName(const std::vector<Name>& names, std::string_view name);

// Whether changes to that base table's partitions concern the view.
bool Follows(const View& view, std::string_view table);

// Whether the view has exactly these partitions and sources, so that a sync would change nothing.
bool IsAlignedTo(const View& view, const PartitionSources& partitions);

// The two kinds of invalidation.
void Raise(PartitionState& partition, const Cow<Cause>& cause);
void Invalidate(View& view, std::string_view reason);

// Moves the running refresh to the history. `outcome` lacks what the refresh knows.
void EndRefresh(View& view, Task outcome);

// Detached values for readers.
ViewInfo Describe(const View& view);
ViewPartition Describe(std::string_view name, const PartitionState& partition);

}  // namespace epochal::state
