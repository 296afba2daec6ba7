#pragma once

#include <map>
#include <span>

#include "base/mutex.h"
#include "epochal/admission.h"
#include "epochal/refresh.h"
#include "replay/admission/name_locks.h"

namespace epochal::replay {

class Engine;

// Keeps one store's base changes and refreshes apart. The locks are taken in this order: a
// view, its tables, its turn. A view is also a table, to the views that are built on it.
class RefreshGates {
 public:
  // Waits until no refresh or other change holds the changes' tables, and commits the changes.
  absl::StatusOr<BaseChangeGuard> Change(Engine& engine, std::span<const TableChange> changes,
                                         Deadline deadline);

  // LastChange grows whenever any of the tables is counted as changed.
  void CountChange(const Names& tables);
  uint64_t LastChange(const Names& tables);

  // The index at which the view's newest refresh began. Task ids would not do: they can be reused.
  void SetNewest(const std::string& mv, uint64_t index);
  bool IsNewest(const std::string& mv, uint64_t index);

  NameLocks& views() { return views_; }
  NameLocks& tables() { return tables_; }

  // Keeps a refresh from ending its successor, which may have the same task id. It is held only
  // around a commit, never while the host's code runs or another lock is awaited, so that ending a
  // refresh cannot deadlock.
  NameLocks::Hold TakeTurn(const std::string& mv) { return turns_.Exclude({mv}); }

 private:
  NameLocks views_;
  NameLocks tables_;
  NameLocks turns_;
  Mutex mutex_;
  uint64_t changes_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<std::string, uint64_t> last_change_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, uint64_t> newest_ ABSL_GUARDED_BY(mutex_);
};

// The error for tables that `holder` kept until the deadline.
absl::Status StillHeld(std::string_view holder, const Names& tables);

}  // namespace epochal::replay
