// This build beside another, through the command line that both have.
#include <fstream>

#include <fmt/core.h>

#include "replay/directory/scratch.h"
#include "tools/benchmarks/measures/measures.h"
#include "tools/benchmarks/meters.h"
#include "tools/benchmarks/replayers.h"
#include "tools/must.h"
#include "tools/process.h"

namespace epochal::bench {
namespace {

constexpr int kGroupedCommits = 300'000;
constexpr int kLoneCommits = 3'000;

constexpr std::string_view kOpening = R"({"op":"createTable","table":"t"}
{"op":"startConsuming","table":"t","segment":"s"}
)";

std::string OneUpsert(int number) {
  return fmt::format(
      R"({{"op":"addRecords","table":"t","segment":"s","records":[{{"key":"{0}","value":{0}}}]}})"
      "\n",
      number);
}

std::string OneBatch(std::string_view column, int number) {
  std::string records;
  for (uint64_t record = number * kBatch; record < (number + 1) * kBatch; ++record) {
    records += fmt::format(R"({}{{"key":"{}","value":{}}})", records.empty() ? "" : ",",
                           column.substr(record * kKeyBytes, kKeyBytes), record);
  }
  return R"({"op":"addRecords","table":"t","segment":"s","records":[)" + records + "]}\n";
}

double SecondsOf(const std::vector<std::string>& command) {
  const Stopwatch watch;
  Require(Must(tools::Process::Start(command, {}))->Wait() == 0, "`epochal` failed");
  return watch.seconds();
}

// Each commit waits for the answer to the one before, and so has a sync of its own.
double SecondsOfLoneCommits(const std::string& binary, const std::string& store) {
  const auto writer =
      Must(tools::Process::Start({binary, "apply", store, "--create", "--json"}, {}));
  writer->Write(kOpening);
  Require(writer->ReadLine() && writer->ReadLine(), "`epochal apply` failed");
  const Stopwatch watch;
  for (int i = 0; i < kLoneCommits; ++i) {
    Require(writer->Write(OneUpsert(i)) && writer->ReadLine(), "`epochal apply` failed");
  }
  const double seconds = watch.seconds();
  writer->CloseInput();
  Require(writer->Wait() == 0, "`epochal apply` failed");
  return seconds;
}

// `seconds` times one run of the binary that it is given.
void CompareBuilds(Bench& bench, const std::string& what,
                   const std::function<double(const std::string&)>& seconds) {
  Series ratio;
  // Extra rounds, because the difference to detect is smaller than the noise of one round.
  for (int round = 0; round < 3 * bench.rounds; ++round) {
    const double before = seconds(bench.baseline);
    const double ours = seconds(EpochalBinary()) + seconds(EpochalBinary());
    ratio.Add((before + seconds(bench.baseline)) / ours);
  }
  bench.sheet.AtLeast(what + " / the baseline build's", ratio, 0.95);
}

void CompareApplying(Bench& bench, const std::string& what, int lines,
                     const std::function<std::string(int)>& line) {
  const replay::Scratch scratch(bench.directory);
  std::ofstream input(scratch / "input");
  input << kOpening;
  for (int i = 0; i < lines; ++i) input << line(i);
  Require(input.flush().good(), "the input could not be written");
  CompareBuilds(bench, what, [&](const std::string& binary) {
    return SecondsOf(
        {binary, "apply", replay::Scratch(bench.directory).path(), scratch / "input", "--create"});
  });
}

}  // namespace

void MeasureBaseline(Bench& bench) {
  if (bench.baseline.empty()) return;
  const replay::Scratch journal(bench.directory);
  WriteJournal(bench.load, journal.path(), /*level=*/1);  // Which every release can replay.
  CompareBuilds(bench, "Replay rate", [&](const std::string& binary) {
    return SecondsOf({binary, "replay", journal.path()});
  });
  CompareBuilds(bench, "Rate of lone commits", [&](const std::string& binary) {
    return SecondsOfLoneCommits(binary, replay::Scratch(bench.directory).path());
  });

  CompareApplying(bench, "Rate of grouped commits", kGroupedCommits, OneUpsert);
  const auto batches = static_cast<int>(bench.load.records / kBatch / 4);
  CompareApplying(bench, "Ingestion rate", batches,
                  [&bench](int number) { return OneBatch(bench.column, number); });
}

}  // namespace epochal::bench
