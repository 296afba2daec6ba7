// How quickly a state is recovered.
#include <algorithm>
#include <filesystem>
#include <fstream>

#include <fmt/format.h>

#include "replay/directory/scratch.h"
#include "replay/recovery/recover.h"
#include "tools/benchmarks/measures/measures.h"
#include "tools/benchmarks/meters.h"
#include "tools/benchmarks/peers/peer.h"
#include "tools/benchmarks/replayers.h"
#include "tools/must.h"
#include "tools/process.h"

namespace epochal::bench {
namespace {

namespace fs = std::filesystem;
using replay::Scratch;

Replayed Checked(const Replayed& replayed, Contents expected) {
  Require(replayed.contents == expected, "a system ended with other contents");
  return replayed;
}

double BytesPerKey(const Replayed& replayed) {
  return replayed.peak_bytes / static_cast<double>(replayed.contents.keys);
}

// Seconds from opening a system to its first answer.
double Reopen(const System& system, const std::string& directory, Upsert known) {
  const Stopwatch watch;
  const auto peer = system.open(directory);
  Require(peer->ValueOf(known.key) == known.record, "a system gave a wrong answer");
  return watch.seconds();
}

// The load's last upsert of each key, in the order of the keys.
std::vector<Upsert> FinalRows(const Bench& bench) {
  std::vector<Upsert> rows = UpsertsIn(bench.column, 0, bench.load.records);
  std::sort(rows.begin(), rows.end(), [](Upsert a, Upsert b) {
    return std::tie(a.key, b.record) < std::tie(b.key, a.record);
  });
  rows.erase(
      std::unique(rows.begin(), rows.end(), [](Upsert a, Upsert b) { return a.key == b.key; }),
      rows.end());
  return rows;
}

void WriteJsonLines(const Bench& bench, const std::string& path) {
  std::ofstream file(path);
  const std::string names = fmt::format(R"("table":"{}","segment":"{}")", kTable, kSegment);
  file << fmt::format(
      "{{\"op\":\"createTable\",\"table\":\"{}\"}}\n{{\"op\":\"startConsuming\",{}}}\n", kTable,
      names);
  for (uint64_t first = 0; first < bench.load.records; first += kBatch) {
    std::string line = R"({"op":"addRecords",)" + names + R"(,"records":[)";
    for (const Upsert& upsert : UpsertsIn(bench.column, first, kBatch)) {
      fmt::format_to(std::back_inserter(line), R"({{"key":"{}","value":{}}},)", upsert.key,
                     upsert.record);
    }
    line.back() = ']';
    file << line << "}\n";
  }
  Require(file.flush().good(), "cannot write the JSON lines");
}

}  // namespace

void MeasureReplay(Bench& bench) {
  // A tenth of the load fits in RocksDB's memtable, and a short log is the quickest per record.
  const uint64_t logged = bench.load.records / 10;
  const std::string_view tenth = std::string_view(bench.column).substr(0, logged * kKeyBytes);
  const Scratch rocks(bench.directory);
  {
    const auto peer = OpenRocksDb(rocks.path());
    for (uint64_t first = 0; first < logged; first += kBatch)
      peer->Commit(UpsertsIn(tenth, first, kBatch));
  }
  Require(OpenRocksDb(rocks.path())->Scan() == FillFlatTable(tenth, logged).contents,
          "RocksDB lost records");

  auto& rate = bench.sheet.Add("Replay, M records/s", /*charted=*/true);
  auto& memory = bench.sheet.Add("Peak memory of that, bytes per key");
  const auto note = [&](const std::string& name, const Replayed& replayed) {
    rate[name].Add(bench.Rate(Checked(replayed, bench.contents).seconds));
    memory[name].Add(BytesPerKey(replayed));
  };
  for (int round = 0; round < bench.rounds; ++round) {
    note("Epochal", ReplayJournal(bench.journal));
    note("the limit", FillFlatTable(bench.column, bench.load.keys));
    note("flat_hash_map", FillHashMap(bench.column, bench.load.keys));
    rate["RocksDB"].Add(
        bench.Rate(10 * Reopen(kSystems[1], rocks.path(), UpsertsIn(tenth, logged - 1, 1)[0])));
  }
  bench.sheet.AtLeast("Replay rate / the limit's", rate["Epochal"] / rate["the limit"], 0.6);
  bench.sheet.AtLeast("Replay rate / RocksDB's log recovery", rate["Epochal"] / rate["RocksDB"],
                      30);

  bench.sheet.AtMost("Memory, bytes per key", memory["Epochal"], 60);
}

void MeasureRestart(Bench& bench) {
  const Scratch scratch(bench.directory);
  const std::vector<Upsert> rows = FinalRows(bench);
  for (const System& system : kSystems) {
    fs::create_directory(scratch / system.name);
    const bool ours = system.open == OpenEpochal;
    if (ours) fs::copy(bench.journal, scratch / system.name, fs::copy_options::recursive);
    const auto peer = system.open(scratch / system.name);
    for (std::span rest(rows); !ours && !rest.empty();
         rest = rest.subspan(std::min<size_t>(rest.size(), 50'000))) {
      peer->Commit(rest.first(std::min<size_t>(rest.size(), 50'000)));
    }
    peer->Checkpoint();
    Require(peer->Scan() == bench.contents, "a system ended with other contents");
  }
  Settle(bench.directory);

  auto& warm = bench.sheet.Add("Restart after a checkpoint to the first answer, ms");
  auto& cold = bench.sheet.Add("The same with a cold page cache, ms");
  Series replay_ms;
  for (int round = 0; round < bench.rounds; ++round) {
    replay_ms.Add(1e3 * ReplayJournal(bench.journal).seconds);
    for (const System& system : kSystems) {
      Evict(scratch / system.name);
      cold[system.name].Add(1e3 * Reopen(system, scratch / system.name, rows[round]));
      warm[system.name].Add(1e3 * Reopen(system, scratch / system.name, rows[round]));
    }
  }
  const replay::Recovery imaged = Must(replay::Recover(journal::Disk(), scratch / "Epochal"));
  bench.sheet.AtLeast("Replay time / restart from an image", replay_ms / warm["Epochal"], 20);
  bench.sheet.AtMost("Image, bytes per key",
                     {{static_cast<double>(imaged.image_bytes) / static_cast<double>(rows.size())}},
                     60);
}

void MeasureApply(Bench& bench) {
  const Scratch input(bench.directory);
  WriteJsonLines(bench, input / "load.jsonl");
  auto& rate = bench.sheet.Add("From JSON Lines into a store, M records/s");
  Series replay_rate;
  for (int round = 0; round < bench.rounds; ++round) {
    const Scratch store(bench.directory);
    Settle(bench.directory);
    replay_rate.Add(bench.Rate(ReplayJournal(bench.journal).seconds));
    const Stopwatch watch;
    const auto apply = Must(tools::Process::Start(
        {EpochalBinary(), "apply", store.path(), input / "load.jsonl", "--create"}, {}));
    Require(apply->Wait() == 0, "`epochal apply` failed");
    rate["`epochal apply`"].Add(bench.Rate(watch.seconds()));
    Require(OpenEpochal(store.path())->Scan() == bench.contents,
            "`epochal apply` left other contents");
  }
  bench.sheet.AtLeast("`epochal apply` rate / replay rate", rate["`epochal apply`"] / replay_rate,
                      0.2);
}

void MeasurePartial(Bench& bench) {
  Load partial = bench.load;
  partial.partial = true;
  Load reverting = partial;
  reverting.sealed = bench.load.keys;
  const Scratch stores(bench.directory);
  WriteJournal(partial, stores / "partial");
  WriteJournal(reverting, stores / "reverting");
  Series plain;
  Series with_previous;
  for (int round = 0; round < bench.rounds; ++round) {
    const double standard = ReplayJournal(bench.journal).seconds;
    plain.Add(standard / Checked(ReplayJournal(stores / "partial"), bench.contents).seconds);
    with_previous.Add(standard /
                      Checked(ReplayJournal(stores / "reverting"), bench.contents).seconds);
  }
  bench.sheet.AtLeast("Replay rate of a protected partial table / of the standard load", plain,
                      0.5);
  bench.sheet.AtLeast(
      "The same when its first quarter is sealed, so that keys have previous locations",
      with_previous, 0.5);
}

void MeasureScale(Bench& bench) {
  const Load large{bench.load.records * 10, bench.load.keys * 10};
  const Scratch store(bench.directory);
  WriteJournal(large, store.path());
  const std::string column = large.Column(large.records);
  auto& growth = bench.sheet.Add("Time per record at ten times the load / at the load");
  Series memory;
  for (int round = 0; round < bench.rounds; ++round) {
    const Replayed limit = FillFlatTable(column, large.keys);
    const Replayed ours = Checked(ReplayJournal(store.path()), limit.contents);
    const Replayed small = ReplayJournal(bench.journal);
    growth["Epochal"].Add(ours.seconds / 10 / small.seconds);
    growth["the limit"].Add(limit.seconds / 10 /
                            FillFlatTable(bench.column, bench.load.keys).seconds);
    memory.Add(BytesPerKey(ours));
  }
  bench.sheet.AtMost("Ten times the load: growth of time per record / the limit's",
                     growth["Epochal"] / growth["the limit"], 1.25);
  bench.sheet.AtMost("Ten times the load: memory, bytes per key", memory, 60);
}

void MeasureOtherLoads(Bench& bench) {
  const uint64_t records = bench.load.records;
  const uint64_t keys = bench.load.keys;
  const std::vector<std::pair<std::string, Load>> loads = {
      {"skewed keys", {records, keys, Load::Keys::kSkewed}},
      {"keys that share one XXH64", {records, keys, Load::Keys::kCrafted}},
      {"64-byte keys", {.records = records, .keys = keys, .key_bytes = 64}},
      {"13-byte string values", {.records = records, .keys = keys, .string_values = true}},
      {"16 partitions", {.records = records, .keys = keys, .partitions = 16}}};
  const Scratch stores(bench.directory);
  for (const auto& [name, load] : loads) WriteJournal(load, stores / name);
  auto& rate = bench.sheet.Add("Replay of other loads / of the standard load, by rate");
  auto& memory = bench.sheet.Add("Peak memory of those, bytes per key");
  for (int round = 0; round < bench.rounds; ++round) {
    const double standard = ReplayJournal(bench.journal).seconds;
    for (const auto& entry : loads) {
      const Replayed replayed = ReplayJournal(stores / entry.first);
      rate[entry.first].Add(standard / replayed.seconds);
      memory[entry.first].Add(BytesPerKey(replayed));
    }
    Evict(bench.journal);
    rate["a cold page cache"].Add(standard / ReplayJournal(bench.journal).seconds);
  }
}

}  // namespace epochal::bench
