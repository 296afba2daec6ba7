#include "replay/refresh_driver.h"

#include "replay/engine.h"
#include "schema/text.h"

namespace epochal::replay {

absl::StatusOr<BaseChangeGuard> RefreshGates::Change(Engine& engine, const Operation& change,
                                                     const Names& tables) {
  NameLocks::Hold hold = tables_.Exclude(tables);
  ASSIGN_OR_RETURN(Result result, engine.Commit(schema::Encode(change), {}));
  const std::lock_guard lock(mutex_);
  for (const std::string& table : tables) last_change_[table] = IndexOf(result);
  if (auto* changed = std::get_if<BaseChanged>(&result)) {
    return BaseChangeGuard(std::move(*changed), std::move(hold));
  }
  return BaseChangeGuard({{IndexOf(result)}, {}, {}}, std::move(hold));
}

uint64_t RefreshGates::LastChange(const Names& tables) {
  const std::lock_guard lock(mutex_);
  uint64_t last = 0;
  for (const std::string& table : tables) {
    const auto at = last_change_.find(table);
    if (at != last_change_.end()) last = std::max(last, at->second);
  }
  return last;
}

RefreshDriver::RefreshDriver(Engine& engine, RefreshGates& gates, const BeginRefresh& request,
                             ListSources list)
    : engine_(engine),
      gates_(gates),
      mv_(request.mv),
      task_(request.task),
      list_(std::move(list)) {}

RefreshDriver::~RefreshDriver() {
  // If this fails, the next refresh cancels it.
  Catching(Error::kIo, [this] {
    if (plan_.index == 0 || !CheckRunning().ok()) return absl::OkStatus();
    return Finish({.status = TaskStatus::kCancelled}).status();
  }).IgnoreError();
}

absl::StatusOr<RunningRefresh> RefreshDriver::Start(Engine& engine, RefreshGates& gates,
                                                    const BeginRefresh& request, ListSources list) {
  if (!list) return Fail(Error::kInvalid, "a refresh needs a function that lists the sources");
  auto driver = std::make_unique<RefreshDriver>(engine, gates, request, std::move(list));
  // Once the last refresh's batches are out, its next ones find it cancelled before they read.
  const NameLocks::Hold no_batch = gates.views().Exclude({request.mv});
  ASSIGN_OR_RETURN(const HeldTables tables, driver->HoldBaseTables());
  RETURN_IF_ERROR(driver->SyncedSources(tables, {}).status());
  ASSIGN_OR_RETURN(driver->plan_, engine.CommitTyped(request));
  return RunningRefresh(std::move(driver));
}

absl::StatusOr<RefreshDriver::HeldTables> RefreshDriver::HoldBaseTables() {
  const auto base_tables = [this](const state::State& state) -> absl::StatusOr<Names> {
    ASSIGN_OR_RETURN(const state::View* view, state::FindView(state, mv_));
    return Names(view->base_tables.begin(), view->base_tables.end());
  };
  ASSIGN_OR_RETURN(Names names, engine_.Read(base_tables));
  // One may be renamed while this waits.
  while (true) {
    HeldTables held{names, gates_.tables().Share(names)};
    ASSIGN_OR_RETURN(names, engine_.Read(base_tables));
    if (names == held.names) return held;
  }
}

absl::Status RefreshDriver::CheckRunning() {
  const auto running = [this](const state::State& state) -> absl::StatusOr<bool> {
    ASSIGN_OR_RETURN(const state::View* view, state::FindView(state, mv_));
    return view->refresh && view->refresh->task == task_;
  };
  ASSIGN_OR_RETURN(const bool runs, engine_.Read(running));
  if (runs) return absl::OkStatus();
  return Fail(Error::kStale, "refresh {} of view {} has ended or was cancelled; start another",
              Quote(task_), Quote(mv_));
}

// A fresh capture takes in every change so far, so the sources that are read must too.
absl::StatusOr<PartitionSources> RefreshDriver::SyncedSources(const HeldTables& tables,
                                                              const Names& partitions) {
  const std::lock_guard lock(sync_mutex_);
  const uint64_t last_change = gates_.LastChange(tables.names);
  if (synced_after_ != last_change) {
    SyncPartitions sync{.mv = mv_};
    ASSIGN_OR_RETURN(sync.partitions, list_());
    RETURN_IF_ERROR(engine_.CommitTyped(sync).status());
    sources_ = std::move(sync.partitions);
    synced_after_ = last_change;
  }
  PartitionSources batch;
  for (const std::string& name : partitions) {
    if (const auto at = sources_.find(name); at != sources_.end()) batch.insert(*at);
  }
  return batch;
}

absl::StatusOr<BatchCommitted> RefreshDriver::RunBatch(const Names& partitions,
                                                       const BatchSteps& steps, bool rebuild) {
  // Another capture of the same partitions would make this batch publish an epoch it has not read.
  const NameLocks::Hold alone = partitions_.Exclude(partitions);
  const NameLocks::Hold no_successor = gates_.views().Share({mv_});
  RETURN_IF_ERROR(Read(partitions, steps, rebuild));
  if (steps.write) RETURN_IF_ERROR(steps.write());
  return rebuild ? Publish(partitions) : BatchCommitted{};
}

absl::Status RefreshDriver::Read(const Names& partitions, const BatchSteps& steps, bool rebuild) {
  ASSIGN_OR_RETURN(const HeldTables tables, HoldBaseTables());
  RETURN_IF_ERROR(CheckRunning());
  ASSIGN_OR_RETURN(const PartitionSources batch, SyncedSources(tables, partitions));
  if (rebuild) RETURN_IF_ERROR(engine_.CommitTyped(BeginBatch{mv_, task_, partitions}).status());
  return steps.read ? steps.read(batch) : absl::OkStatus();
}

absl::StatusOr<BatchCommitted> RefreshDriver::Publish(const Names& partitions) {
  absl::StatusOr<BatchCommitted> result = engine_.CommitTyped(CommitBatch{mv_, task_, partitions});
  if (!result.ok() && ErrorOf(result.status()) != Error::kStale) return result;
  // One by one, because any of them may have been dropped.
  const std::string reason = fmt::format("refresh {} wrote it and could not publish it", task_);
  std::vector<Pending> raises;
  for (const std::string& name : result.ok() ? result->skipped : partitions) {
    raises.push_back(engine_.Prepare(schema::Encode(InvalidateMv{mv_, reason, Names{name}})));
  }
  const std::span<Pending> submitted = engine_.Submit(raises, {.keep_going = true});
  engine_.Await(submitted);
  for (const Pending& raise : submitted) {
    if (!absl::IsNotFound(raise.answer.status())) RETURN_IF_ERROR(raise.answer.status());
  }
  return result;
}

absl::StatusOr<RefreshFinished> RefreshDriver::Finish(FinishRefresh outcome) {
  outcome.mv = mv_;
  outcome.task = task_;
  return engine_.CommitTyped(outcome);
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
