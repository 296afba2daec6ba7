// What stands behind epochal/refresh.h.
#pragma once

#include <map>
#include <mutex>
#include <span>

#include "epochal/refresh.h"
#include "replay/name_locks.h"

namespace epochal::replay {

class Engine;

// Keeps one store's base changes and refreshes apart. A view is taken before any table.
class RefreshGates {
 public:
  // Commits the changes once nobody reads their tables.
  absl::StatusOr<BaseChangeGuard> Change(Engine& engine, std::span<const TableChange> changes);

  // The index of the last such change to any of them, or 0.
  uint64_t LastChange(const Names& tables);

  // The index at which the view's newest refresh began. Task ids will not do: they can come back.
  void SetNewest(const std::string& mv, uint64_t index);
  bool IsNewest(const std::string& mv, uint64_t index);

  NameLocks& views() { return views_; }
  NameLocks& tables() { return tables_; }

 private:
  NameLocks views_;
  NameLocks tables_;
  std::mutex mutex_;
  std::map<std::string, uint64_t> last_change_;
  std::map<std::string, uint64_t> newest_;
};

class RefreshDriver {
 public:
  static absl::StatusOr<RunningRefresh> Start(Engine& engine, RefreshGates& gates,
                                              const BeginRefresh& request, ListSources list);
  RefreshDriver(Engine& engine, RefreshGates& gates, const BeginRefresh& request, ListSources list);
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

  absl::StatusOr<HeldTables> HoldBaseTables();
  absl::Status CheckRunning();
  absl::Status SyncIfBehind(const HeldTables& tables);
  absl::Status Read(const Names& partitions, const BatchSteps& steps, bool rebuild);
  absl::StatusOr<BatchCommitted> Publish(const Names& partitions);
  absl::Status Raise(const Names& partitions, std::string_view why);

  Engine& engine_;
  RefreshGates& gates_;
  const std::string mv_;
  const std::string task_;
  const ListSources list_;
  RefreshPlanned plan_;  // Its index is 0 until the refresh has begun.
  NameLocks partitions_;

  std::mutex sync_mutex_;
  std::optional<uint64_t> synced_after_;  // The last change that the last sync took in.
};

}  // namespace epochal::replay
