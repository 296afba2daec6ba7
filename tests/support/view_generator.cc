#include <fmt/ranges.h>

#include "tests/support/line_builder.h"

namespace epochal::test {
namespace {

constexpr std::array kPartitions = {"p2", "p10", "\xc3\xa9"};
constexpr std::array kViews = {"v0", "v1", "v2"};
constexpr std::array kBaseTables = {"a", "b", "c"};
constexpr std::array kStackedOn = {"v0", "v1", "long"};  // Two views, and an upsert table.
constexpr std::array kBasePartitions = {"d1", "d2", "d3"};
constexpr std::array kStatuses = {"success", "failed", "cancelled"};

class ViewGenerator : LineBuilder {
 public:
  ViewGenerator(Random& random, const state::State& state)
      : LineBuilder(random),
        mv_(random.OneIn(2) ? "v0" : fmt::format("v{}", random.Below(3))),
        view_(state::FindView(state, mv_).value_or(nullptr)),
        level4_(state.level >= 4 ? random.OneIn(2) : random.OneIn(30)) {}

  std::string Generate() {
    const uint64_t kind = random_.Below(100);
    if (level4_ && random_.OneIn(8)) {
      RenameOrLabel();
    } else if (kind < 16) {
      Define(kind);
    } else if (kind < 32) {
      SetStates(kind < 24);
    } else if (kind < 44) {
      Sync();
    } else if (kind < 62) {
      Invalidate(kind < 58);
    } else if (kind < 74) {
      BeginRefresh();
    } else {
      GoOn(kind < 79 ? "beginBatch" : kind < 92 ? "commitBatch" : "finishRefresh");
    }
    return Finish();
  }

 private:
  void StartOnView(std::string_view op) {
    Start(op);
    Add("mv", Quoted(mv_));
  }

  const std::array<const char*, 3>& Tables() { return random_.OneIn(3) ? kStackedOn : kBaseTables; }

  void RenameOrLabel() {
    const char* other = Pick(random_.OneIn(4) ? kBaseTables : kViews);
    if (other == mv_ || random_.OneIn(3)) {
      StartOnView("setAttributes");
      return AddAttributeChanges();
    }
    const bool swap = random_.OneIn(2);
    StartOnView(swap ? "swapMvs" : "renameMv");
    Add(swap ? "with" : "to", Quoted(other));
  }

  void Sync() {
    StartOnView("syncPartitions");
    const std::string given =
        SomeEntries(kPartitions, level4_ ? 2 : 4, [this] { return Sources(); });
    Add("partitions", given);
    if (!level4_) return;
    Add("merge", true);
    const std::string dropped = Quoted(Pick(kPartitions));
    if (given.find(dropped + ":") == std::string::npos) Maybe("drop", "[" + dropped + "]");
  }

  void Define(uint64_t kind) {
    if (kind == 0) return StartOnView("dropMv");
    if (kind < 4) {
      Start("renameBaseTable");
      Add("from", Quoted(Pick(Tables())));
      return Add("to", Quoted(Pick(Tables())));
    }
    const bool create = kind < 11;
    StartOnView(create ? "createMv" : "alterMv");
    if (create) {
      Maybe("ivm", !random_.OneIn(3));
      Maybe("taskHistory", 1 + random_.Below(3));
    }
    if (random_.OneIn(4) != create) Add("baseTables", Some(Tables()));
    if (random_.OneIn(create ? 5 : 2)) Add("excludedTables", Some(Tables(), 2));
    Maybe("syncWindow", random_.OneIn(3));
  }

  void SetStates(bool with_task) {
    StartOnView(with_task ? "addTask" : "alterPartitionStates");
    if (with_task) Add("task", Task());
    const auto epochs = [this] {
      const uint64_t refresh = random_.Below(3);
      return fmt::format(R"({{"refreshEpoch":{},"latestEpoch":{}}})", refresh, random_.Below(3));
    };
    if (!random_.OneIn(4)) Add("partitionStates", SomeEntries(kPartitions, 2, epochs));
    Maybe("merge", !random_.OneIn(4));
  }

  void Invalidate(bool by_change) {
    if (by_change) {
      Start("baseChange");
      Add("table", Quoted(Pick(Tables())));
      Add("kind", Quoted(random_.OneIn(8) ? Pick(std::array{"recover", "schema"})
                                          : Pick(std::array{"drop", "truncate", "replace"})));
      return Add("partitions", Some(kBasePartitions, 3, random_.OneIn(8) ? 0 : 1));
    }
    StartOnView("invalidateMv");
    Add("reason", Quoted(Pick(std::array{"", "by hand"})));
    if (!random_.OneIn(3)) Add("partitions", Some(kPartitions, 3, 1));
  }

  void BeginRefresh() {
    StartOnView("beginRefresh");
    Add("task", Name("t", 12));
    if (random_.OneIn(4)) {
      Add("mode", Quoted("partitions"));
      Add("partitions", Some(kPartitions, 3, 1));
    } else {
      Maybe("mode", Quoted(random_.OneIn(4) ? "complete" : "incremental"));
    }
    Maybe("streamUnusable", random_.OneIn(4));
    Maybe("startedAt", random_.Below(2));
  }

  void GoOn(std::string_view op) {
    StartOnView(op);
    const std::string running = view_ != nullptr && view_->refresh ? view_->refresh->task : "t0";
    Add("task", random_.OneIn(8) ? Name("t", 12) : Quoted(running));
    if (op != "finishRefresh") return Add("partitions", Some(kPartitions, 8));
    Add("status", Quoted(random_.OneIn(2) ? "success" : Pick(kStatuses)));
    Maybe("error", Quoted(Pick(std::array{"", "out of time"})));
    Maybe("finishedAt", random_.Below(2));
  }

  std::string Task() {
    std::string task = R"({"id":)" + Name("t", 12);
    task += R"(,"status":)" + Quoted(Pick(kStatuses));
    if (random_.OneIn(3)) task += fmt::format(R"(,"startedAt":{})", random_.Below(2));
    if (random_.OneIn(3)) task += fmt::format(R"(,"finishedAt":{})", random_.Below(2));
    if (random_.OneIn(3)) task += R"(,"error":)" + Quoted(Pick(std::array{"", "out of time"}));
    return task + "}";
  }

  std::string Sources() {
    std::vector<std::string> entries;
    for (const state::Name& table :
         view_ == nullptr ? std::vector<state::Name>() : view_->base_tables) {
      const bool is_view = table.text().starts_with('v');
      if (!random_.OneIn(4))
        entries.push_back(Quoted(table) + ":" + Some(is_view ? kPartitions : kBasePartitions, 3));
    }
    if (random_.OneIn(40)) entries.emplace_back(R"("unknown":[])");
    return fmt::format("{{{}}}", fmt::join(entries, ","));
  }

  // A list in any order and with repeats, of at least `least` and less than `least + spread` names.
  std::string Some(const std::array<const char*, 3>& names, uint64_t spread = 4,
                   uint64_t least = 0) {
    std::vector<std::string> list(least + random_.Below(spread));
    for (std::string& name : list) name = Quoted(Pick(names));
    return fmt::format("[{}]", fmt::join(list, ","));
  }

  // An object that leaves out one in `rarity` of the names.
  std::string SomeEntries(const std::array<const char*, 3>& names, uint64_t rarity,
                          const std::function<std::string()>& value) {
    std::vector<std::string> entries;
    for (const char* name : names) {
      if (!random_.OneIn(rarity)) entries.push_back(Quoted(name) + ":" + value());
    }
    return fmt::format("{{{}}}", fmt::join(entries, ","));
  }

  const std::string mv_;
  const state::View* const view_;
  const bool level4_;
};

}  // namespace

std::string RandomViewOperation(Random& random, const state::State& state) {
  return ViewGenerator(random, state).Generate();
}

}  // namespace epochal::test
