#include "replay/refresh/driver.h"

#include "base/text.h"
#include "state/mv/describe.h"

namespace epochal::replay {

RefreshDriver::RefreshDriver(const std::shared_ptr<Engine>& engine,
                             std::shared_ptr<RefreshGates> gates, const BeginRefresh& request,
                             ListSources list, DropPartitions drop)
    : engine_(engine),
      gates_(std::move(gates)),
      mv_(request.mv),
      task_(request.task),
      list_(std::move(list)),
      drop_(std::move(drop)) {}

RefreshDriver::~RefreshDriver() {
  // Cancels an unfinished refresh. If that fails, the view's next refresh cancels it.
  PublicCall([this] {
    return plan_.index == 0 || finished_ ? absl::OkStatus()
                                         : Finish({.status = TaskStatus::kCancelled}).status();
  }).IgnoreError();
}

absl::StatusOr<RunningRefresh> RefreshDriver::Start(const std::shared_ptr<Engine>& engine,
                                                    const std::shared_ptr<RefreshGates>& gates,
                                                    const BeginRefresh& request, ListSources list,
                                                    DropPartitions drop, Deadline deadline) {
  if (!list) return Fail(Error::kInvalid, "a refresh needs a function that lists the sources");
  auto driver =
      std::make_unique<RefreshDriver>(engine, gates, request, std::move(list), std::move(drop));
  // Waits for the previous refresh's running batches. Later ones find it cancelled before reading.
  const NameLocks::Hold no_batch = gates->views().Exclude({request.mv}, deadline);
  if (no_batch == nullptr) {
    return Fail(Error::kTimeout, "another refresh of view {} is still at work", Quote(request.mv));
  }
  ASSIGN_OR_RETURN(const HeldTables tables, driver->HoldAndSync(deadline));
  const NameLocks::Hold turn = gates->TakeTurn(request.mv);
  ASSIGN_OR_RETURN(driver->plan_, engine->CommitTyped(request));
  gates->SetNewest(request.mv, driver->plan_.index);
  return RunningRefresh(std::move(driver));
}

absl::StatusOr<RefreshDriver::HeldTables> RefreshDriver::HoldBaseTables(bool may_drop,
                                                                        Deadline deadline) {
  const auto base_tables = [this](const state::State& state) -> absl::StatusOr<Names> {
    ASSIGN_OR_RETURN(const state::View* view, state::FindView(state, mv_));
    return Names(view->base_tables.begin(), view->base_tables.end());
  };
  ASSIGN_OR_RETURN(Names names, engine_.ReadViews(base_tables));
  const Names own = may_drop ? Names{mv_} : Names{};
  // Loops because a base table may be renamed during the wait.
  while (true) {
    HeldTables held{names, gates_->tables().Take(names, own, deadline), may_drop};
    if (held.hold == nullptr) {
      return may_drop ? StillHeld("a refresh or a base change", own)
                      : StillHeld("a base change", names);
    }
    ASSIGN_OR_RETURN(names, engine_.ReadViews(base_tables));
    if (names == held.names) return held;
  }
}

absl::StatusOr<state::View> RefreshDriver::CopyView() {
  return engine_.ReadViews([this](const state::State& state) -> absl::StatusOr<state::View> {
    ASSIGN_OR_RETURN(const state::View* view, state::FindView(state, mv_));
    return *view;
  });
}

absl::Status RefreshDriver::CheckRunning() {
  const auto running = [this](const state::State& state) -> absl::StatusOr<bool> {
    ASSIGN_OR_RETURN(const state::View* view, state::FindView(state, mv_));
    return view->refresh && view->refresh->task == task_;
  };
  ASSIGN_OR_RETURN(const bool runs, engine_.ReadViews(running));
  if (runs && gates_->IsNewest(mv_, plan_.index)) return absl::OkStatus();
  return Fail(Error::kStale, "refresh {} of view {} has ended or was cancelled; start another",
              Quote(task_), Quote(mv_));
}

// To the view's dependents, a sync that drops partitions is a base change, so it must keep them
// out. Adding that to a hold could deadlock, and so the hold is given up and taken anew.
absl::StatusOr<RefreshDriver::HeldTables> RefreshDriver::HoldAndSync(Deadline deadline) {
  for (bool may_drop = false;; may_drop = true) {
    ASSIGN_OR_RETURN(HeldTables tables, HoldBaseTables(may_drop, deadline));
    if (plan_.index != 0) RETURN_IF_ERROR(CheckRunning());
    ASSIGN_OR_RETURN(const Names to_drop, TrySync(tables));
    if (to_drop.empty()) return tables;
    tables.hold.reset();  // A batch's write may wait for a base change.
    unwritten_.Exclude(to_drop);
  }
}

// A new capture covers every base change so far, so the list of sources must be just as recent.
// Does nothing and returns the partitions to drop, if `tables` forbids that or a batch would write
// one of them afterwards.
absl::StatusOr<Names> RefreshDriver::TrySync(const HeldTables& tables) {
  const MutexLock lock(sync_mutex_);
  const uint64_t last_change = gates_->LastChange(tables.names);
  if (synced_after_ == last_change) return Names();
  ASSIGN_OR_RETURN(PartitionSources all, list_());
  ASSIGN_OR_RETURN(state::View view, CopyView());
  SyncPartitions sync = state::ChangesToAlign(view, all);
  view = {};  // Otherwise the commit would have to copy the parts that it changes.
  if (!sync.drop.empty()) {
    if (!tables.may_drop || unwritten_.Exclude(sync.drop, Deadline()) == nullptr) return sync.drop;
    RETURN_IF_ERROR(DropRows(sync.drop));
  }
  if (!sync.partitions.empty() || !sync.drop.empty()) {
    ASSIGN_OR_RETURN(const int level, engine_.With([](Engine& engine) { return engine.Level(); }));
    if (level < 4) sync = {.mv = mv_, .partitions = std::move(all)};
    RETURN_IF_ERROR(engine_.CommitTyped(sync).status());
  }
  synced_after_ = last_change;
  return Names();
}

// The partitions are raised first and forgotten last. So after a failure or a crash nothing that
// was built on them is usable, and the next sync drops them again.
absl::Status RefreshDriver::DropRows(const Names& partitions) {
  gates_->CountChange({mv_});
  if (!drop_) return absl::OkStatus();
  RETURN_IF_ERROR(Raise(partitions, "drops it"));
  return drop_(partitions);
}

absl::StatusOr<BatchCommitted> RefreshDriver::RunBatch(const Names& partitions,
                                                       const BatchSteps& steps, bool rebuild) {
  // Another capture of the same partitions would make this batch publish an epoch it has not read.
  const NameLocks::Hold alone = partitions_.Exclude(partitions);
  const NameLocks::Hold no_successor = gates_->views().Share({mv_});
  ASSIGN_OR_RETURN(const NameLocks::Hold not_dropped, Read(partitions, steps, rebuild));
  if (steps.write) RETURN_IF_ERROR(steps.write());
  return rebuild ? CommitEpochs(partitions) : BatchCommitted{};
}

// The hold keeps the partitions from being dropped.
absl::StatusOr<NameLocks::Hold> RefreshDriver::Read(const Names& partitions,
                                                    const BatchSteps& steps, bool rebuild) {
  ASSIGN_OR_RETURN(const HeldTables tables, HoldAndSync());
  if (rebuild) RETURN_IF_ERROR(engine_.CommitTyped(BeginBatch{mv_, task_, partitions}).status());

  // Reads the sources from the state after the capture, since another caller may have synced.
  PartitionSources batch;
  Names clean;
  ASSIGN_OR_RETURN(state::View view, CopyView());
  for (const std::string& name : partitions) {
    const state::PartitionState* partition = view.partitions.Find(name);
    if (partition == nullptr) continue;
    batch[name] = state::SourcesOf(*partition);
    if (rebuild && !partition->epochs.dirty()) clean.push_back(name);
  }
  view = {};
  RETURN_IF_ERROR(Raise(clean, "rebuilds it unplanned"));
  if (steps.read) RETURN_IF_ERROR(steps.read(batch));
  return unwritten_.Share(partitions);
}

absl::StatusOr<BatchCommitted> RefreshDriver::CommitEpochs(const Names& partitions) {
  absl::StatusOr<BatchCommitted> result = engine_.CommitTyped(CommitBatch{mv_, task_, partitions});
  if (!result.ok() && ErrorOf(result.status()) != Error::kStale) return result;
  RETURN_IF_ERROR(
      Raise(result.ok() ? result->skipped : partitions, "wrote it and could not publish it"));
  return result;
}

absl::Status RefreshDriver::Raise(const Names& partitions, std::string_view why) {
  // One operation per partition, because any of them may have been dropped.
  std::vector<Operation> raises;
  for (const std::string& name : partitions) {
    raises.emplace_back(InvalidateMv{mv_, fmt::format("refresh {} {}", task_, why), Names{name}});
  }
  return engine_.With([&raises](Engine& engine) {
    for (const absl::StatusOr<Result>& answer :
         engine.pipeline().CommitAll(raises, {.keep_going = true})) {
      if (!absl::IsNotFound(answer.status())) RETURN_IF_ERROR(answer.status());
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<RefreshFinished> RefreshDriver::Finish(FinishRefresh outcome) {
  const NameLocks::Hold no_successor = gates_->TakeTurn(mv_);
  RETURN_IF_ERROR(CheckRunning());
  outcome.mv = mv_;
  outcome.task = task_;
  ASSIGN_OR_RETURN(const RefreshFinished finished, engine_.CommitTyped(outcome));
  finished_ = true;
  return finished;
}

}  // namespace epochal::replay

namespace epochal {

RunningRefresh::RunningRefresh(std::unique_ptr<replay::RefreshDriver> driver)
    : driver_(std::move(driver)) {}
RunningRefresh::RunningRefresh(RunningRefresh&& other) noexcept = default;
RunningRefresh& RunningRefresh::operator=(RunningRefresh&& other) noexcept = default;
RunningRefresh::~RunningRefresh() = default;

const RefreshPlanned& RunningRefresh::plan() const { return driver_->plan(); }

absl::StatusOr<BatchCommitted> RunningRefresh::Rebuild(const Names& partitions,
                                                       const BatchSteps& steps) {
  return driver_->RunBatch(partitions, steps, /*rebuild=*/true);
}

absl::Status RunningRefresh::CatchUp(const Names& partitions, const BatchSteps& steps) {
  return driver_->RunBatch(partitions, steps, /*rebuild=*/false).status();
}

absl::StatusOr<RefreshFinished> RunningRefresh::Finish(TaskStatus status,
                                                       std::optional<std::string> error,
                                                       std::optional<uint64_t> finished_at) {
  return driver_->Finish({.status = status, .error = std::move(error), .finished_at = finished_at});
}

}  // namespace epochal
