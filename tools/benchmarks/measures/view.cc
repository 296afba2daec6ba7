// Checks that an operation's cost does not grow with the number or the size of the views.
#include <atomic>
#include <future>

#include "base/errors.h"
#include "epochal/store.h"
#include "replay/directory/scratch.h"
#include "replay/recovery/recover.h"
#include "schema/encode.h"
#include "tools/benchmarks/measures/measures.h"
#include "tools/benchmarks/meters.h"
#include "tools/benchmarks/replayers.h"
#include "tools/must.h"

namespace epochal::bench {
namespace {

using replay::Scratch;

std::string PartitionName(uint64_t number) { return fmt::format("p_2026_{:08}", number); }

void AddView(Store& store, const std::string& name, uint64_t partitions) {
  PartitionStates states;
  for (uint64_t i = 0; i < partitions; ++i) states[PartitionName(i)] = {1, 1};
  Must(store.CommitAll(std::vector<Operation>{CreateMv{name}, AlterPartitionStates{name, states}})
           .back());
}

// Returns microseconds per update. Commits 16 at a time, so that syncs hide less of the cost.
double UpdateWhileRead(Store& store, const std::string& view, uint64_t partitions) {
  constexpr uint64_t kUpdates = 32'000;
  std::atomic<bool> done = false;
  auto reader = std::async(std::launch::async, [&] {
    while (!done)
      Require(Must(store.GetView(view)).partitions.size() == partitions, "a read was partial");
  });
  const Stopwatch watch;
  std::vector<Operation> updates;
  for (uint64_t i = 1; i <= kUpdates; ++i) {
    updates.emplace_back(AlterPartitionStates{
        view, PartitionStates{{PartitionName(i * 7919 % partitions), {1, i}}}, true});
    if (updates.size() == 16) Must(store.CommitAll(std::exchange(updates, {})).back());
  }
  const double seconds = watch.seconds();
  done = true;
  reader.get();
  return seconds / kUpdates * 1e6;
}

std::string ViewName(uint64_t number) { return fmt::format("view_{}", number); }

// All views read one table, and each of their partitions reads a base partition of its own.
struct Catalog {
  uint64_t views;
  uint64_t partitions;

  std::string Base(uint64_t view, uint64_t partition) const {
    return fmt::format("d_2026_{:08}", view * partitions + partition);
  }

  void Write(const std::string& directory) const {
    const auto store = Must(Store::Open(directory, kNoImages));
    for (uint64_t view = 0; view < views; ++view) {
      SyncPartitions sync{.mv = ViewName(view)};
      for (uint64_t i = 0; i < partitions; ++i)
        sync.partitions[PartitionName(i)] = {{kTable, {Base(view, i)}}};
      const CreateMv create{.mv = sync.mv, .base_tables = {kTable}};
      Must(store->CommitAll(std::vector<Operation>{create, sync}).back());
    }
  }
};

// The microseconds that a baseChange and a commitBatch of one partition take to check and apply.
// There is no journal, because a sync would hide them.
std::pair<double, double> ChangeAndPublish(const Catalog& catalog, state::State& state) {
  constexpr uint64_t kOperations = 1000;
  const std::string task = std::to_string(state.index);
  for (uint64_t view = 0; view < catalog.views; ++view) {
    ApplyInMemory(Must(schema::Encode(BeginRefresh{ViewName(view), task, Route::kComplete})),
                  state);
  }
  std::vector<schema::Encoded> changes;
  std::vector<schema::Encoded> commits;
  for (uint64_t i = 0; i < kOperations; ++i) {
    const uint64_t number = i * 7919 % (catalog.views * catalog.partitions);
    const uint64_t view = number / catalog.partitions;
    const uint64_t partition = number % catalog.partitions;
    changes.push_back(Must(schema::Encode(
        BaseChange{kTable, ChangeKind::kTruncate, {catalog.Base(view, partition)}})));
    commits.push_back(
        Must(schema::Encode(CommitBatch{ViewName(view), task, {PartitionName(partition)}})));
  }
  const Stopwatch changing;
  for (const schema::Encoded& change : changes) {
    Require(std::get<BaseChanged>(ApplyInMemory(change, state)).raised.size() == 1,
            "a change missed");
  }
  const double changed = changing.seconds();
  const Stopwatch publishing;
  for (const schema::Encoded& commit : commits) {
    Require(std::get<BatchCommitted>(ApplyInMemory(commit, state)).skipped.empty(),
            "a batch was skipped");
  }
  return {changed / kOperations * 1e6, publishing.seconds() / kOperations * 1e6};
}

// The microseconds that a merging sync of one partition takes to check and apply.
double MergeOne(const Catalog& catalog, state::State& state) {
  constexpr uint64_t kOperations = 1000;
  std::vector<schema::Encoded> syncs;
  for (uint64_t i = 0; i < kOperations; ++i) {
    const uint64_t number = i * 7919 % (catalog.views * catalog.partitions);
    const PartitionSources changed = {
        {PartitionName(number % catalog.partitions), {{kTable, {fmt::format("new_{}", i)}}}}};
    syncs.push_back(
        Must(schema::Encode(SyncPartitions{ViewName(number / catalog.partitions), changed, true})));
  }
  const Stopwatch watch;
  for (const schema::Encoded& sync : syncs) ApplyInMemory(sync, state);
  return watch.seconds() / kOperations * 1e6;
}

// Three views, each built on the one before. A partition reads the one of its name beneath it.
void AddStack(Store& store, const std::string& name, uint64_t partitions) {
  std::string base = kTable;
  for (const char* level : {" low", " middle", " top"}) {
    SyncPartitions sync{.mv = name + level};
    AlterPartitionStates clean{sync.mv, PartitionStates{}};
    for (uint64_t i = 0; i < partitions; ++i) {
      sync.partitions[PartitionName(i)] = {{base, {PartitionName(i)}}};
      clean.partition_states->emplace(PartitionName(i), Epochs{1, 1});
    }
    const CreateMv create{.mv = sync.mv, .base_tables = {base}};
    Must(store.CommitAll(std::vector<Operation>{create, sync, clean}).back());
    base = sync.mv;
  }
}

void MeasureUsability(Bench& bench) {
  constexpr uint64_t kQuestions = 10'000;
  const Scratch scratch(bench.directory);
  const auto store = Must(Store::Open(scratch.path(), kNoImages));
  const std::vector<std::pair<std::string, uint64_t>> stacks = {{"1,000 partitions", 1000},
                                                                {"100,000", 100'000}};
  for (const auto& [name, partitions] : stacks) AddStack(*store, name, partitions);
  auto& one = bench.sheet.Add("`GetUsability` at the top of three views, µs");
  auto& all = bench.sheet.Add("`GetView` there, µs for each partition");
  for (int round = 0; round < bench.rounds; ++round) {
    for (const auto& [name, partitions] : stacks) {
      const std::string top = name + " top";
      const Stopwatch asking;
      for (uint64_t i = 0; i < kQuestions; ++i) {
        Require(Must(store->GetUsability(top, PartitionName(i * 7919 % partitions))).usable(),
                "a partition was not usable");
      }
      one[name].Add(asking.seconds() / kQuestions * 1e6);
      const Stopwatch reading;
      Must(store->GetView(top));
      all[name].Add(reading.seconds() / static_cast<double>(partitions) * 1e6);
    }
  }
}

// Writes views of 36 monthly partitions. In all views, a month reads the same 30 daily sources.
void WriteMonthlyViews(const std::string& directory, uint64_t views) {
  SyncPartitions sync;
  for (uint64_t day = 0; day < uint64_t{36} * 30; ++day)
    sync.partitions[PartitionName(day / 30)][kTable].push_back(fmt::format("d_2026_{:08}", day));
  const auto store = Must(Store::Open(directory, kNoImages));
  for (uint64_t view = 0; view < views; ++view) {
    sync.mv = ViewName(view);
    const CreateMv create{.mv = sync.mv, .base_tables = {kTable}};
    Must(store->CommitAll(std::vector<Operation>{create, sync}).back());
  }
  Must(store->Checkpoint());
}

double MillisecondsToOpen(const std::string& directory) {
  const Stopwatch watch;
  const auto store = Must(Store::Open(directory, kNoImages));
  return 1e3 * watch.seconds();
}

void MeasureSharedSources(Bench& bench) {
  const Scratch scratch(bench.directory);
  WriteMonthlyViews(scratch / "few", 1000);
  WriteMonthlyViews(scratch / "many", 10'000);
  auto& restart =
      bench.sheet.Add("Restart from an image of views with 36 partitions of 30 sources, ms");
  for (int round = 0; round < bench.rounds; ++round) {
    restart["1,000 views"].Add(MillisecondsToOpen(scratch / "few"));
    restart["10,000 views"].Add(MillisecondsToOpen(scratch / "many"));
  }
  bench.sheet.AtMost("Restart of 10,000 views of 1,080 sources / of 1,000",
                     restart["10,000 views"] / restart["1,000 views"], 12.5);
}

}  // namespace

void MeasureViews(Bench& bench) {
  const Scratch scratch(bench.directory);
  const auto store = Must(Store::Open(scratch.path(), kNoImages));
  AddView(*store, "small", 1000);
  AddView(*store, "large", 100'000);
  auto& cost = bench.sheet.Add("One-partition update while the view is read, µs");
  for (int round = 0; round < bench.rounds; ++round) {
    cost["1,000 partitions"].Add(UpdateWhileRead(*store, "small", 1000));
    cost["100,000 partitions"].Add(UpdateWhileRead(*store, "large", 100'000));
  }
  bench.sheet.AtMost("Update in a view of 100,000 partitions / of 1,000",
                     cost["100,000 partitions"] / cost["1,000 partitions"], 2);
}

void MeasureRefreshes(Bench& bench) {
  const Scratch scratch(bench.directory);
  const std::string many = "10,000 views of 100 partitions";
  const std::vector<std::pair<std::string, Catalog>> catalogs = {
      {"a view of 1,000 partitions", {1, 1000}},
      {"a view of 100,000", {1, 100'000}},
      {many, {10'000, 100}}};
  for (const auto& [name, catalog] : catalogs) catalog.Write(scratch / name);
  auto& change = bench.sheet.Add("A `baseChange` that raises one partition, µs");
  auto& publish = bench.sheet.Add("A `commitBatch` of one partition, µs");
  auto& merge = bench.sheet.Add("A `syncPartitions` that merges one partition, µs");
  Series memory;
  for (int round = 0; round < bench.rounds; ++round) {
    memory.Add(ReplayJournal(scratch / many).peak_bytes / 1e6);
    for (const auto& [name, catalog] : catalogs) {
      state::State state = Must(replay::Recover(journal::Disk(), scratch / name)).state;
      const auto [changed, published] = ChangeAndPublish(catalog, state);
      change[name].Add(changed);
      publish[name].Add(published);
      merge[name].Add(MergeOne(catalog, state));
    }
  }
  bench.sheet.AtMost(many + " with their sources, MB", memory, 250);

  auto& restart = bench.sheet.Add("Restart of those views, ms");
  Must(Must(Store::Open(scratch / many, kNoImages))->Checkpoint());
  for (int round = 0; round < bench.rounds; ++round) {
    restart["from the journal"].Add(1e3 * ReplayJournal(scratch / many).seconds);
    restart["from an image"].Add(MillisecondsToOpen(scratch / many));
  }
  MeasureSharedSources(bench);
  MeasureUsability(bench);
}

}  // namespace epochal::bench
