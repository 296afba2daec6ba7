// The implementation of epochal/refresh.h.
#pragma once

#include <atomic>
#include <map>
#include <span>

#include "base/mutex.h"
#include "epochal/admission.h"
#include "epochal/refresh.h"
#include "replay/admission/name_locks.h"
#include "replay/engine/engine_ref.h"
#include "state/mv/view.h"

namespace epochal::replay {

// Keeps one store's base changes and refreshes apart. The locks are taken in this order: a
// view, its tables, its turn.
class RefreshGates {
 public:
  // Waits until no refresh or other change holds the changes' tables, and commits the changes.
  absl::StatusOr<BaseChangeGuard> Change(Engine& engine, std::span<const TableChange> changes,
                                         Deadline deadline);

  // Returns a number that grows whenever Change is called on any of the tables.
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

class RefreshDriver {
 public:
  static absl::StatusOr<RunningRefresh> Start(const std::shared_ptr<Engine>& engine,
                                              const std::shared_ptr<RefreshGates>& gates,
                                              const BeginRefresh& request, ListSources list,
                                              Deadline deadline);
  RefreshDriver(const std::shared_ptr<Engine>& engine, std::shared_ptr<RefreshGates> gates,
                const BeginRefresh& request, ListSources list);
  RefreshDriver(const RefreshDriver&) = delete;
  RefreshDriver& operator=(const RefreshDriver&) = delete;
  ~RefreshDriver();

  const RefreshPlanned& plan() const { return plan_; }
  absl::StatusOr<BatchCommitted> RunBatch(const Names& partitions, const BatchSteps& steps,
                                          bool rebuild);
  absl::StatusOr<RefreshFinished> Finish(FinishRefresh outcome);

 private:
  struct HeldTables {
    Names names;
    NameLocks::Hold hold;
  };

  absl::StatusOr<HeldTables> HoldBaseTables(Deadline deadline = kNoDeadline);
  absl::StatusOr<state::View> CopyView();
  absl::Status CheckRunning();
  absl::Status SyncIfBehind(const HeldTables& tables);
  absl::Status Read(const Names& partitions, const BatchSteps& steps, bool rebuild);
  absl::StatusOr<BatchCommitted> CommitEpochs(const Names& partitions);
  absl::Status Raise(const Names& partitions, std::string_view why);

  const EngineRef engine_;
  const std::shared_ptr<RefreshGates> gates_;
  const std::string mv_;
  const std::string task_;
  const ListSources list_;
  RefreshPlanned plan_;  // Its index is 0 until the refresh has begun.
  std::atomic<bool> finished_ = false;
  NameLocks partitions_;

  Mutex sync_mutex_;  // Held during a sync, and so while the host lists its sources.
  std::optional<uint64_t> synced_after_
      ABSL_GUARDED_BY(sync_mutex_);  // The value of RefreshGates::LastChange at the last sync.
};

}  // namespace epochal::replay
