// The implementation of epochal/refresh.h.
#pragma once

#include <atomic>

#include "base/mutex.h"
#include "epochal/refresh.h"
#include "replay/engine/engine_ref.h"
#include "replay/refresh/gates.h"
#include "state/mv/view.h"

namespace epochal::replay {

class RefreshDriver {
 public:
  static absl::StatusOr<RunningRefresh> Start(const std::shared_ptr<Engine>& engine,
                                              const std::shared_ptr<RefreshGates>& gates,
                                              const BeginRefresh& request, ListSources list,
                                              DropPartitions drop, Deadline deadline);
  RefreshDriver(const std::shared_ptr<Engine>& engine, std::shared_ptr<RefreshGates> gates,
                const BeginRefresh& request, ListSources list, DropPartitions drop);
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
    bool may_drop = false;  // The hold also keeps the view's dependents from reading it.
  };

  absl::StatusOr<HeldTables> HoldBaseTables(bool may_drop, Deadline deadline);
  absl::StatusOr<HeldTables> HoldAndSync(Deadline deadline = kNoDeadline);
  absl::StatusOr<state::View> CopyView();
  absl::Status CheckRunning();
  absl::StatusOr<Names> TrySync(const HeldTables& tables);
  absl::Status DropRows(const Names& partitions);
  absl::StatusOr<NameLocks::Hold> Read(const Names& partitions, const BatchSteps& steps,
                                       bool rebuild);
  absl::StatusOr<BatchCommitted> CommitEpochs(const Names& partitions);
  absl::Status Raise(const Names& partitions, std::string_view why);

  const EngineRef engine_;
  const std::shared_ptr<RefreshGates> gates_;
  const std::string mv_;
  const std::string task_;
  const ListSources list_;
  const DropPartitions drop_;
  RefreshPlanned plan_;  // Its index is 0 until the refresh has begun.
  std::atomic<bool> finished_ = false;
  NameLocks partitions_;
  NameLocks unwritten_;  // The partitions that a batch has read and has yet to write.

  Mutex sync_mutex_;  // Held during a sync, and so while the host lists its sources.
  std::optional<uint64_t> synced_after_
      ABSL_GUARDED_BY(sync_mutex_);  // The value of RefreshGates::LastChange at the last sync.
};

}  // namespace epochal::replay
