// How quickly an operator's questions are answered.
#include <array>
#include <filesystem>

#include "replay/layout.h"
#include "tools/benchmarks/measures.h"
#include "tools/benchmarks/meters.h"
#include "tools/benchmarks/peer.h"
#include "tools/benchmarks/replayers.h"
#include "tools/must.h"
#include "tools/process.h"
#include "tools/scratch.h"

namespace epochal::bench {
namespace {

// Each replica replays the load for itself, so the two share no layout. Returns its image.
std::string MakeReplica(const Bench& bench, const std::string& store, Upsert last) {
  std::filesystem::copy(bench.journal, store, std::filesystem::copy_options::recursive);
  const auto peer = OpenEpochal(store);
  peer->Commit(std::array{last});
  peer->Checkpoint();
  return replay::ImagePath(store,
                           Must(replay::ListImages(journal::FileSystem::Posix(), store)).back());
}

std::string OutputOf(std::vector<std::string> arguments, int exit) {
  arguments.insert(arguments.begin(), EpochalBinary());
  const auto process = Must(tools::Process::Start(arguments, {}));
  std::string output = process->ReadAll();
  Require(process->Wait() == exit, "`epochal " + arguments[1] + "` gave another exit code");
  return output;
}

}  // namespace

void MeasureDiff(Bench& bench) {
  const tools::Scratch scratch(bench.directory);
  const std::string_view key = UpsertsIn(bench.column, 0, 1)[0].key;
  const std::string a = MakeReplica(bench, scratch / "a", {key, bench.load.records});
  const std::string b = MakeReplica(bench, scratch / "b", {key, bench.load.records + 1});
  Settle(bench.directory);
  auto& time = bench.sheet.Add("Finding the one key that differs between two images, ms");
  for (int round = 0; round < bench.rounds; ++round) {
    time["one replay"].Add(1e3 * ReplayJournal(bench.journal).seconds);
    const Stopwatch watch;
    const std::string found = OutputOf({"diff", a, b}, 1);
    time["`epochal diff`"].Add(1e3 * watch.seconds());
    Require(
        found.find("1 key differs") != std::string::npos && found.find(key) != std::string::npos,
        "`epochal diff` did not name the key");
  }
  bench.sheet.AtMost("`epochal diff` time / replay time",
                     time["`epochal diff`"] / time["one replay"], 0.1);
}

}  // namespace epochal::bench
