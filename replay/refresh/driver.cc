#include "replay/refresh/driver.h"

#include <algorithm>

#include "base/text.h"

namespace epochal::replay {
namespace {

void Unite(Names& names, const Names& more) {
  names.insert(names.end(), more.begin(), more.end());
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
}

std::string Tables(const Names& names) {
  return names.size() == 1 ? "table " + Quote(names[0])
                           : fmt::format("table {} or another", Quote(names[0]));
}

Names TablesOf(const BaseChange& change) { return {change.table}; }
Names TablesOf(const RenameBaseTable& change) { return {change.from, change.to}; }

}  // namespace

absl::StatusOr<BaseChangeGuard> RefreshGates::Change(Engine& engine,
                                                     std::span<const TableChange> changes,
                                                     Deadline deadline) {
  Names tables;
  std::vector<Operation> operations;
  for (const TableChange& change : changes) {
    std::visit(
        [&](const auto& op) {
          Unite(tables, TablesOf(op));
          operations.emplace_back(op);
        },
        change);
  }
  auto hold = std::make_shared<NameLocks::Hold>(tables_.Exclude(tables, deadline));
  if (*hold == nullptr) {
    return Fail(Error::kTimeout, "a refresh or another change still holds {}", Tables(tables));
  }
  {
    // Counted before the commit, so that no failure can skip it. An extra sync does no harm.
    const MutexLock lock(mutex_);
    ++changes_;
    for (const std::string& table : tables) last_change_[table] = changes_;
  }
  ASSIGN_OR_RETURN(const std::vector<Result> results,
                   engine.pipeline().CommitAllOrNone(operations));
  BaseChanged all;
  for (const Result& result : results) {
    all.index = IndexOf(result);
    if (const auto* changed = std::get_if<BaseChanged>(&result)) {
      for (const auto& [view, partitions] : changed->raised) Unite(all.raised[view], partitions);
      Unite(all.invalidated, changed->invalidated);
    }
  }
  return BaseChangeGuard(std::move(all), std::move(hold));
}

void RefreshGates::SetNewest(const std::string& mv, uint64_t index) {
  const MutexLock lock(mutex_);
  newest_[mv] = index;
}

bool RefreshGates::IsNewest(const std::string& mv, uint64_t index) {
  const MutexLock lock(mutex_);
  return newest_[mv] == index;
}

uint64_t RefreshGates::LastChange(const Names& tables) {
  const MutexLock lock(mutex_);
  uint64_t last = 0;
  for (const std::string& table : tables) {
    const auto at = last_change_.find(table);
    if (at != last_change_.end()) last = std::max(last, at->second);
  }
  return last;
}

RefreshDriver::RefreshDriver(const std::shared_ptr<Engine>& engine,
                             std::shared_ptr<RefreshGates> gates, const BeginRefresh& request,
                             ListSources list)
    : engine_(engine),
      gates_(std::move(gates)),
      mv_(request.mv),
      task_(request.task),
      list_(std::move(list)) {}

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
                                                    Deadline deadline) {
  if (!list) return Fail(Error::kInvalid, "a refresh needs a function that lists the sources");
  auto driver = std::make_unique<RefreshDriver>(engine, gates, request, std::move(list));
  // Waits for the previous refresh's running batches. Later ones find it cancelled before reading.
  const NameLocks::Hold no_batch = gates->views().Exclude({request.mv}, deadline);
  if (no_batch == nullptr) {
    return Fail(Error::kTimeout, "another refresh of view {} is still at work", Quote(request.mv));
  }
  ASSIGN_OR_RETURN(const HeldTables tables, driver->HoldBaseTables(deadline));
  RETURN_IF_ERROR(driver->SyncIfBehind(tables));
  const NameLocks::Hold turn = gates->TakeTurn(request.mv);
  ASSIGN_OR_RETURN(driver->plan_, engine->CommitTyped(request));
  gates->SetNewest(request.mv, driver->plan_.index);
  return RunningRefresh(std::move(driver));
}

absl::StatusOr<RefreshDriver::HeldTables> RefreshDriver::HoldBaseTables(Deadline deadline) {
  const auto base_tables = [this](const state::State& state) -> absl::StatusOr<Names> {
    ASSIGN_OR_RETURN(const state::View* view, state::FindView(state, mv_));
    return Names(view->base_tables.begin(), view->base_tables.end());
  };
  ASSIGN_OR_RETURN(Names names, engine_.Read(base_tables));
  // Loops because a base table may be renamed during the wait.
  while (true) {
    HeldTables held{names, gates_->tables().Share(names, deadline)};
    if (held.hold == nullptr) {
      return Fail(Error::kTimeout, "a base change still holds {}", Tables(names));
    }
    ASSIGN_OR_RETURN(names, engine_.Read(base_tables));
    if (names == held.names) return held;
  }
}

absl::StatusOr<state::View> RefreshDriver::CopyView() {
  return engine_.Read([this](const state::State& state) -> absl::StatusOr<state::View> {
    ASSIGN_OR_RETURN(const state::View* view, state::FindView(state, mv_));
    return *view;
  });
}

absl::Status RefreshDriver::CheckRunning() {
  const auto running = [this](const state::State& state) -> absl::StatusOr<bool> {
    ASSIGN_OR_RETURN(const state::View* view, state::FindView(state, mv_));
    return view->refresh && view->refresh->task == task_;
  };
  ASSIGN_OR_RETURN(const bool runs, engine_.Read(running));
  if (runs && gates_->IsNewest(mv_, plan_.index)) return absl::OkStatus();
  return Fail(Error::kStale, "refresh {} of view {} has ended or was cancelled; start another",
              Quote(task_), Quote(mv_));
}

// A new capture covers every base change so far, so the list of sources must be just as recent.
absl::Status RefreshDriver::SyncIfBehind(const HeldTables& tables) {
  const MutexLock lock(sync_mutex_);
  const uint64_t last_change = gates_->LastChange(tables.names);
  if (synced_after_ == last_change) return absl::OkStatus();
  SyncPartitions sync{.mv = mv_};
  ASSIGN_OR_RETURN(sync.partitions, list_());
  ASSIGN_OR_RETURN(state::View view, CopyView());
  const bool aligned = state::IsAlignedTo(view, sync.partitions);
  view = {};  // Otherwise the commit would have to copy the parts that it changes.
  if (!aligned) RETURN_IF_ERROR(engine_.CommitTyped(sync).status());
  synced_after_ = last_change;
  return absl::OkStatus();
}

absl::StatusOr<BatchCommitted> RefreshDriver::RunBatch(const Names& partitions,
                                                       const BatchSteps& steps, bool rebuild) {
  // Another capture of the same partitions would make this batch publish an epoch it has not read.
  const NameLocks::Hold alone = partitions_.Exclude(partitions);
  const NameLocks::Hold no_successor = gates_->views().Share({mv_});
  RETURN_IF_ERROR(Read(partitions, steps, rebuild));
  if (steps.write) RETURN_IF_ERROR(steps.write());
  return rebuild ? CommitEpochs(partitions) : BatchCommitted{};
}

absl::Status RefreshDriver::Read(const Names& partitions, const BatchSteps& steps, bool rebuild) {
  ASSIGN_OR_RETURN(const HeldTables tables, HoldBaseTables());
  RETURN_IF_ERROR(CheckRunning());
  RETURN_IF_ERROR(SyncIfBehind(tables));
  if (rebuild) RETURN_IF_ERROR(engine_.CommitTyped(BeginBatch{mv_, task_, partitions}).status());

  // Reads the sources from the state after the capture, since another caller may have synced.
  PartitionSources batch;
  Names clean;
  ASSIGN_OR_RETURN(state::View view, CopyView());
  for (const std::string& name : partitions) {
    const state::PartitionState* partition = view.partitions.Find(name);
    if (partition == nullptr) continue;
    batch[name] = Describe(name, *partition).sources;
    if (rebuild && !partition->epochs.dirty()) clean.push_back(name);
  }
  view = {};
  RETURN_IF_ERROR(Raise(clean, "rebuilds it unplanned"));
  return steps.read ? steps.read(batch) : absl::OkStatus();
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
