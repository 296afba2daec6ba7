#include <fmt/ranges.h>

#include "tests/support/line_builder.h"

namespace epochal::test {
namespace {

constexpr std::array kPartitions = {"p2", "p10", "\xc3\xa9"};
constexpr std::array kBaseTables = {"a", "b", "c"};
constexpr std::array kBasePartitions = {"d1", "d2", "d3"};
constexpr std::array kStatuses = {"success", "failed", "cancelled"};

class ViewGenerator : LineBuilder {
 public:
  ViewGenerator(Random& random, const state::State& state)
      : LineBuilder(random),
        mv_(random.OneIn(2) ? "v0" : fmt::format("v{}", random.Below(3))),
        view_(state::FindView(state, mv_).value_or(nullptr)) {}

  std::string Generate() {
    const uint64_t kind = random_.Below(100);
    if (kind < 16) {
      Define(kind);
    } else if (kind < 32) {
      SetStates(kind < 24);
    } else if (kind < 44) {
      StartOnView("syncPartitions");
      Add("partitions", SomeEntries(kPartitions, 4, [this] { return Sources(); }));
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

  void Define(uint64_t kind) {
    if (kind == 0) return StartOnView("dropMv");
    if (kind < 4) {
      Start("renameBaseTable");
      Add("from", Quoted(Pick(kBaseTables)));
      return Add("to", Quoted(Pick(kBaseTables)));
    }
    const bool create = kind < 11;
    StartOnView(create ? "createMv" : "alterMv");
    if (create) {
      Maybe("ivm", !random_.OneIn(3));
      Maybe("taskHistory", 1 + random_.Below(3));
    }
    if (random_.OneIn(4) != create) Add("baseTables", Some(kBaseTables));
    if (random_.OneIn(create ? 5 : 2)) Add("excludedTables", Some(kBaseTables, 2));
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
      Add("table", Quoted(Pick(kBaseTables)));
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
    for (const char* table : kBaseTables) {
      const bool known = view_ != nullptr && state::FindName(view_->base_tables, table) != nullptr;
      if (known ? random_.OneIn(4) : !random_.OneIn(40)) continue;
      entries.push_back(Quoted(table) + ":" + Some(kBasePartitions, 3));
    }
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
};

}  // namespace

std::string RandomViewOperation(Random& random, const state::State& state) {
  return ViewGenerator(random, state).Generate();
}

}  // namespace epochal::test
