// epochal-large, which `tools/bench --large` runs: Epochal and RocksDB on more keys than fit their
// memory.
#include <filesystem>
#include <iostream>

#include <CLI/CLI.hpp>

#include "replay/directory/scratch.h"
#include "tools/benchmarks/large/measures.h"
#include "tools/benchmarks/meters.h"
#include "tools/benchmarks/program.h"
#include "tools/must.h"

namespace epochal::bench {
namespace {

int Main(int argc, char** argv) {
  const std::vector<std::pair<std::string, void (*)(LargeBench&)>> parts = {
      {"load", MeasureLoad},       {"checkpoint", MeasureCheckpoint},
      {"updates", MeasureUpdates}, {"open", MeasureOpening},
      {"kill", MeasureKill},       {"verify", MeasureVerify},
      {"removal", MeasureRemoval}};
  std::vector<std::string> names;
  names.reserve(parts.size());
  for (const auto& part : parts) names.push_back(part.first);

  LargeBench bench;
  std::vector<std::string> chosen;
  bool until_killed = false;
  CLI::App app("Measures Epochal beside RocksDB on more keys than fit their memory.",
               "tools/bench --large");
  app.add_option("PART", chosen, "By default, all")->check(CLI::IsMember(names));
  app.add_option("--keys", bench.keys, "A multiple of 100,000")->default_val(200'000'000);
  app.add_option("--memory", bench.memory_bytes, "For each system")
      ->transform(CLI::AsSizeValue(false))
      ->default_val("1GiB");
  app.add_option("--rounds", bench.rounds)->default_val(3)->check(CLI::Range(1, 1000));
  app.add_option("--seconds", bench.seconds, "For each kind of updates in each round")
      ->default_val(20)
      ->check(CLI::PositiveNumber);
  app.add_option("--directory", bench.directory,
                 "Keep the tables there, so that the parts can be run one by one")
      ->check(CLI::ExistingDirectory);
  app.add_flag("--alone", bench.alone, "Leave RocksDB out");
  app.add_flag("--until-killed", until_killed)->group("");
  CLI11_PARSE(app, argc, argv);
  Require(bench.keys > 0 && bench.keys % 100'000 == 0, "--keys must be a multiple of 100,000");
  if (until_killed) UpdateUntilKilled(bench);
  if (chosen.empty()) chosen = names;

  std::optional<replay::Scratch> scratch;
  if (bench.directory.empty()) bench.directory = scratch.emplace().path();
  for (const auto& [name, measure] : parts) {
    if (std::find(chosen.begin(), chosen.end(), name) == chosen.end()) continue;
    if (name == "load") {
      const uint64_t needed = bench.keys * (bench.alone ? 60 : 120);
      Require(std::filesystem::space(bench.directory).available > needed,
              "the disk has too little room for that many keys");
    }
    RunPart(name, [&bench, run = measure] { run(bench); });
  }
  std::cout << bench.sheet.Markdown();
  return 0;
}

}  // namespace
}  // namespace epochal::bench

int main(int argc, char** argv) {
  return epochal::bench::RunProgram(epochal::bench::Main, argc, argv);
}
