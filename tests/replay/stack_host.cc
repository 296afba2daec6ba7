#include "tests/replay/stack_host.h"

#include <algorithm>

#include <fmt/core.h>

#include "state/mv/usability.h"
#include "tests/replay/stack_rows.h"

namespace epochal::test {
namespace {

constexpr int kStackSteps = 1000;

struct StackRefresh : Activity {
  std::string task;
  StackedPartition read;
};

class StackHost : SimulatedHost {
 public:
  StackHost(uint64_t seed, StackLapse lapse, Tally& tally)
      : SimulatedHost(seed, tally), lapse_(lapse) {
    data_.relations = {{"table", ""}, {"a", "table", 1}, {"b", "table", 2},
                       {"m", "a", 3}, {"n", "b", 4},     {"top", "m", 5}};
    refreshes_.resize(data_.relations.size());
    Commit(Upgrade{4});
    for (size_t at = 1; at < data_.relations.size(); ++at) Create(at, data_.relations[at].name);
  }

  std::string Run() {
    for (int step = 0; step < kStackSteps; ++step) {
      const uint64_t changes = change_.steps.size();
      const std::string done = Step();
      if (random_.OneIn(changes == change_.steps.size() ? 80 : 8)) {
        CutPower(done);
        for (StackRefresh& refresh : refreshes_) refresh = {};  // A change goes on from its log.
      }
      const std::string wrong = WrongPartition(/*settled=*/false);
      if (!wrong.empty()) return fmt::format("{} after step {}, {}", wrong, step, done);
    }
    while (!change_.steps.empty()) RunNext(change_);
    for (size_t at = 1; at < refreshes_.size(); ++at) {
      PlanRefresh(at);
      while (!refreshes_[at].steps.empty()) RunNext(refreshes_[at]);
    }
    return WrongPartition(/*settled=*/true);
  }

 private:
  // The attribute finds the view while the store and the catalog disagree on its name.
  void Create(size_t at, const std::string& name) {
    Commit(
        Atomic{{CreateMv{.mv = name, .task_history = 3, .base_tables = {data_.relations[at].base}},
                SetAttributes{.mv = name, .set = {{"place", std::to_string(at)}}}}});
  }

  static const state::View* ViewAt(size_t at, const state::State& state) {
    for (const auto& entry : state.views) {
      if (*entry.second->attributes.Find("place") == std::to_string(at)) return &*entry.second;
    }
    return nullptr;
  }

  // What feeds the partition, among its synced sources.
  static std::vector<const BasePartition*> Sources(const Catalog& data, size_t at,
                                                   const state::View& view,
                                                   const std::string& name) {
    const state::PartitionState* partition = view.partitions.Find(name);
    return data.Feeding(data.relations[at], name, [partition](const std::string& source) {
      return partition != nullptr &&
             std::ranges::any_of(partition->sources,
                                 [&](const auto& synced) { return synced.partition == source; });
    });
  }

  std::vector<const BasePartition*> Sources(size_t at, const std::string& name) {
    return Sources(data_, at, *ViewAt(at, StateOf(*engine_)), name);
  }

  // Catches up one copy of the data from the bottom, and runs the queries on another. A base view's
  // partition that no sync has met yet is left out of both, since catching up begins with the sync
  // that raises its reader. Once all is `settled`, nothing is left out, or may be unusable.
  std::string WrongPartition(bool settled) {
    const state::State state = StateOf(*engine_);
    state::UsabilityGraph graph(state);
    Catalog caught_up = data_;
    Catalog truth = data_;
    for (size_t at = 1; at < data_.relations.size(); ++at) {
      const state::View* view = ViewAt(at, state);
      if (view == nullptr) continue;
      const bool reads_all = settled || data_.relations[at].base == "table";
      const auto sources = [&](const Catalog& data, const std::string& name) {
        return reads_all ? data.Feeding(data.relations[at], name, [](auto&) { return true; })
                         : Sources(data, at, *view, name);
      };
      for (auto& [name, right] : truth.relations[at].partitions) {
        right.rows = truth.relations[at].Query(sources(truth, name));
        caught_up.relations[at].CatchUp(name, sources(caught_up, name));
        const state::PartitionState* partition = view->partitions.Find(name);
        if (partition == nullptr || !IsUsable(graph, *view, name, *partition)) {
          if (settled) return fmt::format("{} of {} stays unusable", name, view->name.text());
        } else if (caught_up.relations[at].partitions[name].rows != right.rows) {
          return fmt::format("{} of {} is usable and wrong", name, view->name.text());
        } else if (!right.rows.empty()) {
          ++tally_[fmt::format("usable and right at level {}", (at + 1) / 2)];
        }
      }
    }
    return "";
  }

  bool IsUsable(state::UsabilityGraph& graph, const state::View& view, const std::string& name,
                const state::PartitionState& partition) {
    const bool clean = !view.detail && !partition.epochs.dirty();
    if (lapse_ == StackLapse::kUsableLooksNoDeeper) return clean;
    const bool usable = graph.IsUsable(view, name, partition);
    if (clean && !usable) ++tally_["clean and not usable"];
    return usable;
  }

  std::string Step() {
    const uint64_t kind = random_.Below(100);
    if (kind < 12) return ChangeRows();
    if (kind < 14 && change_.steps.empty()) PlanChange();
    const size_t at = 1 + random_.Below(refreshes_.size() - 1);
    if (refreshes_[at].steps.empty() || random_.OneIn(100)) PlanRefresh(at);
    const bool heedless = lapse_ == StackLapse::kRefreshesDuringAChange && swapping_ && at > 2;
    const bool waits = refreshes_[at].steps.front().needs_tables && !heedless;
    if (change_.steps.empty()) return RunNext(refreshes_[at]);
    if (!waits && kind >= 14) return RunNext(refreshes_[at]);
    return kind < 14 || !swapping_ ? RunNext(change_) : ChangeRows();
  }

  StackedPartition& PartitionOf(size_t at, const std::string& name) {
    const auto [entry, added] = data_.relations[at].partitions.try_emplace(name);
    if (added) entry->second = {{++serial_, AnyName('p', 3), {}, {}}, {}};
    return entry->second;
  }

  std::string ChangeRows() {
    const std::string name = AnyName('d', 5);
    // Adding a partition is no base change, but it is DDL and waits for other DDL.
    if (!data_.relations[0].partitions.contains(name) && !change_.steps.empty()) return "rows";
    BasePartition& base = PartitionOf(0, name);
    if (!base.rows.empty() && random_.OneIn(2)) base.Change(AnyOf(base.rows)->first, -1);
    if (!random_.OneIn(3)) base.Change(++serial_, 1);
    return "rows";
  }

  // The changes. One runs at a time, and no refresh syncs or reads meanwhile.

  void PlanChange() {
    const uint64_t kind = random_.Below(10);
    const size_t at = 1 + random_.Below(refreshes_.size() - 1);
    if (kind < 3) return PlanTableChange();
    refreshes_[at] = {};  // Duty 4.
    if (kind < 5) return PlanPartitionDrop(at);
    if (kind < 6) return PlanViewDrop(at);
    if (kind < 7) return PlanRename(at);
    if (kind < 8 || at == 5) return PlanRewrite(at);
    PlanSwap(at, at % 2 == 1 ? at + 1 : at - 1);
  }

  // Duty 1, unless the host has the lapse.
  template <typename Op>
  void PlanTold(const std::string& what, const Op& tell, std::function<void()> show,
                std::optional<StackLapse> lapse = {}) {
    change_.Then("tell of " + what, [tell, this] { Commit(tell); });
    change_.Then(what, std::move(show));
    if (lapse == lapse_) std::swap(change_.steps[0], change_.steps[1]);
  }

  void PlanTableChange() {
    auto& partitions = data_.relations[0].partitions;
    if (partitions.empty()) return;
    const std::string name = AnyOf(partitions)->first;
    if (random_.OneIn(2)) {
      return PlanTold("table drop", BaseChange{"table", ChangeKind::kDrop, {name}},
                      [&partitions, name] { partitions.erase(name); });
    }
    PlanTold("truncate", BaseChange{"table", ChangeKind::kTruncate, {name}},
             [&base = partitions[name], this] {
               base = {{++serial_, base.feeds, {}, {}}, {}};
             });
  }

  // As when a view's window moves. Its next sync brings the partition back.
  void PlanPartitionDrop(size_t at) {
    Relation& view = data_.relations[at];
    if (view.partitions.empty()) return;
    const std::string name = AnyOf(view.partitions)->first;
    PlanTold(
        "partition drop", SyncPartitions{.mv = view.name, .merge = true, .drop = {name}},
        [&view, name] { view.partitions.erase(name); }, StackLapse::kDropsAPartitionBeforeItTells);
  }

  void PlanViewDrop(size_t at) {
    Relation& view = data_.relations[at];
    PlanTold(
        "view drop", DropMv{view.name}, [&view] { view.partitions.clear(); },
        StackLapse::kDropsAViewBeforeItTells);
    change_.Then("create", [&view, at, this] {
      view.filter = ++serial_;
      Create(at, view.name);
    });
  }

  void PlanRename(size_t at) {
    const std::string from = data_.relations[at].name;
    const std::string to = "v" + std::to_string(++serial_);
    PlanTold("rename", RenameMv{from, to}, [=, this] {
      data_.relations[at].name = to;
      for (Relation& view : data_.relations) {
        if (view.base == from) view.base = to;
      }
    });
  }

  void PlanSwap(size_t at, size_t other) {
    refreshes_[other] = {};
    std::string& first = data_.relations[at].name;
    std::string& second = data_.relations[other].name;
    swapping_ = at <= 2;
    PlanTold(
        "swap", SwapMvs{first, second},
        [&first, &second, this] {
          std::swap(first, second);
          swapping_ = false;
        },
        StackLapse::kSwapsBeforeItTells);
  }

  // Duty 5: the view gets another query, and its rows are made anew outside the protocol.
  void PlanRewrite(size_t at) {
    Relation& view = data_.relations[at];
    if (lapse_ != StackLapse::kRewritesWithoutInvalidating) {
      change_.Then("invalidateMv", [&view, this] {
        Commit(InvalidateMv{view.name, "a new query"});
      });
    }
    change_.Then("rewrite", [&view, at, this] {
      view.filter = ++serial_;
      for (const auto& entry : view.partitions)
        Write(at, entry.first, view.Rebuilt(Sources(at, entry.first)));
    });
    change_.Then("addTask", [&view, this] {
      Commit(AddTask{.mv = view.name, .task = {.id = "rewrite" + std::to_string(++serial_)}});
    });
  }

  // The refreshes. A new one stops the view's last.

  void PlanRefresh(size_t at) {
    StackRefresh& refresh = refreshes_[at] = {};
    refresh.task = "task" + std::to_string(++serial_);
    refresh.Then(
        "beginRefresh",
        [&refresh, at, this] {
          Sync(at);
          const std::string& mv = data_.relations[at].name;
          const RefreshPlanned plan = Commit(BeginRefresh{
              mv, refresh.task, random_.OneIn(30) ? Route::kComplete : Route::kIncremental});
          for (const std::string& name : plan.rebuild) PlanRebuild(at, name);
          for (const std::string& name : plan.catch_up) {
            refresh.Then(
                "catch up", [=, this] { data_.relations[at].CatchUp(name, Sources(at, name)); },
                true);
          }
          refresh.Then("finish", [&refresh, mv, this] {
            Attempt(refresh, FinishRefresh{mv, refresh.task});
          });
        },
        true);
  }

  void PlanRebuild(size_t at, const std::string& name) {
    StackRefresh& refresh = refreshes_[at];
    const std::string mv = data_.relations[at].name;
    refresh.Then(
        "beginBatch",
        [=, &refresh, this] {
          Sync(at);
          Attempt(refresh, BeginBatch{mv, refresh.task, {name}});
        },
        true);
    refresh.Then(
        "read",
        [=, &refresh, this] { refresh.read = data_.relations[at].Rebuilt(Sources(at, name)); },
        true);
    refresh.Then("write", [=, &refresh, this] { Write(at, name, refresh.read); });
    refresh.Then("commitBatch", [=, &refresh, this] {
      const state::State before = StateOf(*engine_);
      Attempt(refresh, CommitBatch{mv, refresh.task, {name}});
      if (lapse_ == StackLapse::kNoRaiseAtAChangedEpoch) TakeRaisesBack(before, "replace of");
    });
  }

  void Write(size_t at, const std::string& name, const StackedPartition& rebuilt) {
    StackedPartition& partition = PartitionOf(at, name);
    partition.rows = rebuilt.rows;
    partition.offsets = rebuilt.offsets;
  }

  void Sync(size_t at) {
    const Relation& view = data_.relations[at];
    const state::State before = StateOf(*engine_);
    SyncPartitions sync{.mv = view.name, .merge = true};
    for (const auto& entry : ViewAt(at, before)->partitions)
      sync.partitions[std::string(entry.first)][view.base];
    for (const auto& [name, source] : data_.BaseOf(view)->partitions)
      sync.partitions[source.feeds][view.base].push_back(name);
    Commit(sync);
    if (lapse_ == StackLapse::kNoRaiseAtAGainedSource) TakeRaisesBack(before, "gained a source");
  }

  // Undoes what the last operation raised for that reason, where that made a clean partition dirty.
  void TakeRaisesBack(const state::State& before, std::string_view reason) {
    const state::State after = StateOf(*engine_);
    for (const auto& [mv, view] : before.views) {
      for (const auto& [name, was] : view->partitions) {
        const auto& cause = (*after.views.Find(mv))->partitions.Find(name)->cause;
        if (was.epochs.dirty() || cause.empty() || !cause->reason.starts_with(reason)) continue;
        Commit(AlterPartitionStates{mv, PartitionStates{{std::string(name), was.epochs}}, true});
      }
    }
  }

  const StackLapse lapse_;
  Catalog data_;
  Activity change_;
  bool swapping_ = false;  // The lowest views, and slowly, so that whole refreshes would fit in.
  std::vector<StackRefresh> refreshes_;  // By the view's place in the catalog. Lost in a crash.
};

}  // namespace

std::string SimulateStackHost(uint64_t seed, StackLapse lapse, Tally& tally) {
  return StackHost(seed, lapse, tally).Run();
}

}  // namespace epochal::test
