#include "tests/replay/view_host.h"

#include <algorithm>
#include <list>

#include <fmt/core.h>

#include "tests/replay/view_rows.h"

namespace epochal::test {
namespace {

constexpr int kSteps = 600;
const char* const kView = "v";

struct RefreshTask : Activity {
  std::string id;
  PartitionSources synced;
  uint64_t synced_after = UINT64_MAX;  // How many base changes that sync took in.
  bool holds_tables = false;           // From a sync to the capture that rests on it.
  ViewRows read;
};

class Host : SimulatedHost {
 public:
  Host(uint64_t seed, Lapse lapse, Tally& tally) : SimulatedHost(seed, tally), lapse_(lapse) {
    Commit(Upgrade{2});
    Commit(CreateMv{.mv = kView, .task_history = 3, .base_tables = {"a", "b"}});
    for (const char* table : {"a", "b"}) {
      for (const char* name : {"d0", "d1", "d2"}) data_.tables[table][name] = NewPartition(1);
    }
  }

  std::string Run() {
    for (int step = 0; step < kSteps; ++step) {
      const std::string done = Step();
      if (random_.OneIn(50)) Crash(done);
      const std::string wrong = WrongPartition();
      if (!wrong.empty())
        return fmt::format("{} is clean and wrong after step {}, {}", wrong, step, done);
    }
    return "";
  }

 private:
  state::View View() { return *Must(state::FindView(StateOf(*engine_), kView)); }

  std::string WrongPartition() {
    const state::View view = View();
    if (view.state() != ViewState::kNormal || losses_ != losses_declared_) return "";
    for (const auto& [key, partition] : view.partitions) {
      if (partition.epochs.dirty()) continue;
      std::string name(key);
      ViewRows stored = data_.view[name];
      ViewRows truth;
      data_.ForEachFeeding(name, [&](auto&, auto&, const BasePartition& base) {
        stored.CatchUp(base);
        truth.Read(base);
      });
      if (stored.rows != truth.rows) return name;
      if (!truth.rows.empty()) ++tally_["clean and right"];
    }
    return "";
  }

  std::string Step() {
    const uint64_t kind = random_.Below(100);
    if (kind < 15) return ChangeRows();
    if (kind < 17) return LoseStream();
    if (kind < 32) return StepBaseChange();
    if (tasks_.empty() || kind < 34) StartTask();
    // One that was superseded has usually stalled.
    const auto task = random_.OneIn(20) ? AnyOf(tasks_) : std::prev(tasks_.end());
    const bool waits = !change_.steps.empty() && lapse_ != Lapse::kCapturesDuringAChange;
    if (waits && task->steps.front().needs_tables) return StepBaseChange();
    std::string done = RunNext(*task);
    if (task->steps.empty()) tasks_.erase(task);
    return done;
  }

  // What was under way is forgotten. A change that was not yet visible never happens.
  void Crash(const std::string& after) {
    CutPower(after);
    change_ = {};
    tasks_.clear();
    const std::optional<state::Refresh> running = View().refresh;
    if (!running || random_.OneIn(2)) return;
    ++tally_["resumed"];
    RefreshTask& task = tasks_.emplace_back();
    task.id = running->task;
    Names pending;
    for (const auto& entry : running->pending) pending.emplace_back(entry.first);
    PlanBatches(task, pending, {}, /*resumed=*/true);
  }

  // The base tables.

  BasePartition NewPartition(uint64_t rows) {
    BasePartition base{++serial_, AnyName('p', 3), {}, {}};
    for (uint64_t i = 0; i < rows; ++i) base.Change(++serial_, 1);
    return base;
  }

  std::string ChangeRows() {
    auto& partitions = AnyOf(data_.tables)->second;
    const std::string name = AnyName('d', 4);
    // Adding a partition is no base change, but it is DDL and waits for other DDL.
    if (!partitions.contains(name) && !change_.steps.empty()) return "rows";
    BasePartition& base = partitions.try_emplace(name, NewPartition(0)).first->second;
    if (!base.rows.empty() && random_.OneIn(2)) base.Change(AnyOf(base.rows)->first, -1);
    if (!random_.OneIn(3)) base.Change(++serial_, 1);
    return "rows";
  }

  std::string LoseStream() {
    if (!random_.OneIn(4)) return ChangeRows();
    for (auto& [table, partitions] : data_.tables) {
      for (auto& [name, base] : partitions) {
        for (auto& change : base.stream) change.second = 0;
      }
    }
    ++losses_;
    return "stream lost";
  }

  std::string StepBaseChange() {
    if (change_.steps.empty()) {
      const bool held =
          std::any_of(tasks_.begin(), tasks_.end(), [](auto& task) { return task.holds_tables; });
      if (held || random_.OneIn(2)) return ChangeRows();
      PlanBaseChange();
      if (lapse_ == Lapse::kChangesBeforeItTells) {
        std::rotate(change_.steps.begin(), change_.steps.end() - 1, change_.steps.end());
      }
    }
    ++base_changes_;
    return RunNext(change_);
  }

  void PlanBaseChange() {
    const std::string table = AnyOf(data_.tables)->first;
    auto& partitions = data_.tables[table];
    const uint64_t kind = random_.Below(20);
    if (kind < 2 || partitions.empty()) {
      const std::string to = "t" + std::to_string(++serial_);
      // Catalogs agree on a name at once: the rows themselves do not change.
      return change_.Then("rename table", [=, this] {
        Commit(RenameBaseTable{table, to});
        data_.tables[to] = std::move(data_.tables.extract(table).mapped());
      });
    }
    const std::string name = AnyOf(partitions)->first;
    if (kind < 3) {
      Tell({table, ChangeKind::kTruncate, {}});
      change_.Then("truncate table", [&partitions, this] {
        for (auto& entry : partitions) entry.second = {++serial_, entry.second.feeds, {}, {}};
      });
    } else if (kind < 7) {
      Tell({table, ChangeKind::kDrop, {name}});
      change_.Then("drop", [&partitions, name] { partitions.erase(name); });
    } else if (kind < 12) {
      Tell({table, ChangeKind::kTruncate, {name}});
      change_.Then("truncate", [&base = partitions[name], this] {
        base = {++serial_, base.feeds, {}, {}};
      });
    } else {
      PlanReplace(table, name);
    }
  }

  void PlanReplace(const std::string& table, const std::string& name) {
    auto& partitions = data_.tables[table];
    const std::string other = AnyName('d', 4);
    const bool rename = !partitions.contains(other);
    BasePartition loaded = NewPartition(2);
    loaded.stream.clear();
    const std::string feeds = rename ? partitions[name].feeds : loaded.feeds;
    Tell({table, ChangeKind::kReplace, {name}});
    change_.Then("raise what it feeds", [=, this] {
      if (lapse_ == Lapse::kForgetsWhatAReplaceFeeds || View().partitions.Find(feeds) == nullptr)
        return;
      Commit(InvalidateMv{kView, "replace", Names{feeds}});
    });
    if (!rename) return change_.Then("replace", [=, &partitions] { partitions[name] = loaded; });
    change_.Then("rename partition",
                 [=, &partitions] { partitions[other] = partitions.extract(name).mapped(); });
  }

  void Tell(const BaseChange& change) {
    change_.Then("baseChange", [=, this] {
      const BaseChanged result = Commit(change);
      tally_["raised"] += result.raised.size();
      tally_["invalidated"] += result.invalidated.size();
    });
  }

  // The refreshes.

  void StartTask() {
    if (!tasks_.empty()) ++tally_["superseded"];
    const bool lets_write =
        lapse_ == Lapse::kLetsACancelledTaskWrite || lapse_ == Lapse::kLetsItWriteAndRaises;
    tasks_.remove_if(
        [&](const RefreshTask& task) { return !lets_write || task.steps.front().name != "write"; });
    RefreshTask& task = tasks_.emplace_back();
    task.id = "task" + std::to_string(++serial_);
    const uint64_t losses = losses_;
    task.Then(
        "sync",
        [&task, this] {
          if (lapse_ == Lapse::kBeginsWithoutASync && !last_synced_.empty() && random_.OneIn(2)) {
            task.synced = last_synced_;
            task.synced_after = base_changes_;
          }
          SyncIfBehind(task);
        },
        true);
    task.Then(
        "beginRefresh", [&task, losses, this] { Begin(task, losses); }, true);
  }

  void SyncIfBehind(RefreshTask& task) {
    task.holds_tables = true;
    if (std::exchange(task.synced_after, base_changes_) == base_changes_) return;
    last_synced_ = task.synced = data_.Sources();
    Commit(SyncPartitions{kView, task.synced});
  }

  void Begin(RefreshTask& task, uint64_t losses) {
    task.holds_tables = false;
    BeginRefresh request{
        .mv = kView, .task = task.id, .stream_unusable = losses != losses_declared_};
    if (random_.OneIn(12)) request.mode = Route::kComplete;
    if (random_.OneIn(8) && !task.synced.empty()) {
      request.mode = Route::kPartitions;
      request.partitions = {AnyOf(task.synced)->first};
    }
    const RefreshPlanned plan = Commit(request);
    ++tally_[std::array{"route incremental", "route partitions",
                        "route complete"}[static_cast<int>(plan.route)]];
    if (request.stream_unusable)
      task.Then("stream replaced", [losses, this] { losses_declared_ = losses; });
    PlanBatches(task, plan.rebuild, plan.catch_up, /*resumed=*/false);
  }

  void PlanBatches(RefreshTask& task, const Names& rebuild, const Names& catch_up, bool resumed) {
    for (const std::string& name : rebuild) {
      if (resumed || random_.OneIn(2)) PlanCapture(task, name);
      PlanRead(task, name);
      if (random_.OneIn(6)) {  // As after a time-out.
        PlanCapture(task, name);
        if (lapse_ != Lapse::kKeepsWhatItReadBefore) PlanRead(task, name);
      }
      task.Then("write", [&task, name, this] {
        data_.view[name] = task.read;
        // Until the raise, a late write is wrong; so this host cannot crash in between.
        if (lapse_ == Lapse::kLetsItWriteAndRaises) RunNext(task);
      });
      task.Then("commitBatch", [&task, name, this] { Publish(task, name); });
    }
    for (const std::string& name : catch_up) {
      task.Then(
          "catch up",
          [&task, name, this] {
            ForEachSource(task, name,
                          [&](const BasePartition& base) { data_.view[name].CatchUp(base); });
          },
          true);
    }
    if (random_.OneIn(8)) return Fail(task, random_.Below(task.steps.size() + 1));
    task.Then("finish", [&task, this] { Attempt(task, FinishRefresh{kView, task.id}); });
  }

  void PlanCapture(RefreshTask& task, const std::string& name) {
    task.Then(
        "sync again",
        [&task, this] {
          if (lapse_ == Lapse::kCapturesWithoutASync && !task.synced.empty())
            task.synced_after = base_changes_;
          SyncIfBehind(task);
        },
        true);
    task.Then(
        "beginBatch",
        [&task, name, this] {
          task.holds_tables = false;
          Attempt(task, BeginBatch{kView, task.id, {name}});
        },
        true);
  }

  void PlanRead(RefreshTask& task, const std::string& name) {
    task.Then(
        "read",
        [&task, name, this] {
          task.read = {};
          ForEachSource(task, name, [&task](const BasePartition& base) { task.read.Read(base); });
        },
        true);
  }

  // A table that was renamed since the sync fails the task, as a query on it would.
  void ForEachSource(RefreshTask& task, const std::string& partition,
                     const std::function<void(const BasePartition&)>& visit) {
    const auto known = task.synced.find(partition);
    Sources sources = known == task.synced.end() ? Sources() : known->second;
    for (const auto& entry : sources) {
      if (!data_.tables.contains(entry.first)) return Fail(task, 0);
    }
    data_.ForEachFeeding(partition, [&](auto& table, auto& name, const BasePartition& base) {
      const bool synced = std::count(sources[table].begin(), sources[table].end(), name) > 0;
      if (synced || lapse_ == Lapse::kReadsBeyondTheSources) visit(base);
    });
  }

  void Publish(RefreshTask& task, const std::string& name) {
    if (lapse_ == Lapse::kPublishesTheCurrentEpoch)
      Attempt(task, BeginBatch{kView, task.id, {name}});
    const std::optional<BatchCommitted> result = Attempt(task, CommitBatch{kView, task.id, {name}});
    if (result && result->skipped.empty()) return;
    if (lapse_ == Lapse::kLetsACancelledTaskWrite || View().partitions.Find(name) == nullptr)
      return;
    Commit(InvalidateMv{kView, "written, not published", Names{name}});
  }

  void Fail(RefreshTask& task, size_t after_steps) {
    if (lapse_ == Lapse::kLetsItWriteAndRaises) after_steps = 0;
    task.steps.resize(after_steps);
    task.Then("fail", [&task, this] {
      Attempt(task, FinishRefresh{kView, task.id, TaskStatus::kFailed});
    });
  }

  const Lapse lapse_;

  // Durable.
  Database data_;
  uint64_t losses_ = 0;           // Of the stream,
  uint64_t losses_declared_ = 0;  // and those that a refresh has declared.
  uint64_t base_changes_ = 0;
  PartitionSources last_synced_;

  // Lost in a crash.
  Activity change_;
  std::list<RefreshTask> tasks_;
};

}  // namespace

std::string SimulateViewHost(uint64_t seed, Lapse lapse, Tally& tally) {
  return Host(seed, lapse, tally).Run();
}

}  // namespace epochal::test
