// A materialized view.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "epochal/values.h"
#include "state/attributes.h"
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
  Cow<Cause> cause;  // Shared by the partitions that one operation raised. Empty while clean.
  std::vector<Source> sources;  // Sorted. None means unknown.
};

struct Refresh {
  struct Pending {
    uint64_t captured = 0;   // The epoch that its commit publishes.
    bool requested = false;  // BeginRefresh asked for this partition, by name or by mode.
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
  std::vector<Name> base_tables;      // Sorted.
  std::vector<Name> excluded_tables;  // Sorted.
  std::optional<std::string> detail;  // Why the view is invalid. Nothing while it is valid.
  CowMap<Name, PartitionState> partitions;
  TaskHistory history;
  std::optional<Refresh> refresh;
  AttributeMap attributes;

  ViewState state() const { return detail ? ViewState::kSchemaChange : ViewState::kNormal; }
};

// Finds `name` in `names`, which must be sorted. Returns null if it is absent.
const Name* FindName(const std::vector<Name>& names, std::string_view name);

// Whether changes to the partitions of the base table `table` affect the view.
bool Follows(const View& view, std::string_view table);

// The least sync with `merge` that aligns the view to exactly `partitions`.
SyncPartitions ChangesToAlign(const View& view, const PartitionSources& partitions);

// Raise makes one partition dirty. Invalidate marks the whole view, and cancels its refresh.
void Raise(PartitionState& partition, const Cow<Cause>& cause);
void Invalidate(View& view, std::string_view reason);

// Moves the running refresh to the history. It supplies the id and start time of `outcome`.
void EndRefresh(View& view, Task outcome);

// Does nothing if no refresh is running.
void CancelRefresh(View& view);

}  // namespace epochal::state
