#include "tools/benchmarks/large/measures.h"

#include <filesystem>
#include <iostream>

#include "epochal/verify.h"
#include "replay/directory/scratch.h"
#include "replay/engine/engine.h"
#include "replay/internals.h"
#include "tools/benchmarks/large/disk_watch.h"
#include "tools/benchmarks/large/workload.h"
#include "tools/benchmarks/meters.h"
#include "tools/benchmarks/replayers.h"
#include "tools/must.h"
#include "tools/process.h"

namespace epochal::bench {
namespace {

using Spread = Workload::Spread;

constexpr const char* kOurs = "Epochal";
constexpr const char* kTheirs = "RocksDB";
constexpr double kGiB = 1 << 30;

std::vector<const char*> SystemsOf(const LargeBench& bench) {
  return bench.alone ? std::vector{kOurs} : std::vector{kOurs, kTheirs};
}

std::unique_ptr<LargeTable> Open(const LargeBench& bench, std::string_view system) {
  if (system == kOurs) return std::make_unique<EpochalTable>(bench.PathOf(kOurs), bench.options());
  return OpenLargeRocksDb(bench.PathOf(kTheirs), bench.memory_bytes);
}

double Ratio(uint64_t a, uint64_t b) { return static_cast<double>(a) / static_cast<double>(b); }
Series Once(double figure) { return {{figure}}; }

// The bytes of the store after two checkpoints with no merge due.
uint64_t RestingBytes(const LargeBench& bench, EpochalTable& table) {
  Must(table.store().Checkpoint());
  table.Rest();
  for (const char* note : {"first", "second"}) {
    Must(table.store().Commit(
        SetAttributes{.table = EpochalTable::kName, .set = {{"checkpoint", note}}}));
    Must(table.store().Checkpoint());
  }
  return BytesUnder(bench.PathOf(kOurs));
}

void NoteDisk(LargeBench& bench, const std::string& when, uint64_t resting, uint64_t peak) {
  bench.sheet.AtMost("Disk " + when + ", at rest, bytes per key", Once(Ratio(resting, bench.keys)),
                     45);
  bench.sheet.AtMost("Disk " + when + ", at most, bytes per key", Once(Ratio(peak, bench.keys)),
                     90);
}

// The disk's cache is emptied before each few updates, which then read under 1% of the blocks.
double UpdateFromDisk(const LargeBench& bench, const char* system, LargeTable& table,
                      Workload& workload) {
  const uint64_t at_a_time = std::max<uint64_t>(bench.keys / 20'000 / kBatch, 1) * kBatch;
  double seconds = 0;
  uint64_t done = 0;
  for (; seconds < bench.seconds / 4; done += at_a_time) {
    Evict(bench.PathOf(system));
    seconds += static_cast<double>(at_a_time) / workload.Update(table, Spread::kUniform, at_a_time);
  }
  return static_cast<double>(done) / seconds;
}

}  // namespace

void MeasureLoad(LargeBench& bench) {
  auto& rate = bench.sheet.Add("Loading, thousands of keys/s");
  auto& memory = bench.sheet.Add("Peak resident memory of that, GiB");
  for (const char* system : SystemsOf(bench)) {
    std::filesystem::remove_all(bench.PathOf(system));
    Settle(bench.directory);
    const MemoryMeter meter;
    const uint64_t written = BytesWritten();
    const Stopwatch watch;
    const std::unique_ptr<LargeTable> table = Open(bench, system);
    const DiskWatch disk(bench.PathOf(system));
    Workload(bench.keys).Load(*table);
    rate[system].Add(static_cast<double>(bench.keys) / watch.seconds() / 1e3);
    table->Rest();
    if (auto* ours = dynamic_cast<EpochalTable*>(table.get())) {
      const uint64_t resting = RestingBytes(bench, *ours);
      NoteDisk(bench, "after the load", resting, disk.peak_bytes());
      const uint64_t journal =
          replay::Internals::EngineOf(ours->store())->sequencer().journal()->disk_bytes();
      bench.sheet.AtMost("Bytes written while loading, the journal aside / the final state",
                         Once(Ratio(BytesWritten() - written - journal, resting)), 6);
    }
    memory[system].Add((meter.start_bytes() + meter.peak_bytes()) / kGiB);
    Require(table->ValueOf(Workload::Key(bench.keys / 3)) == bench.keys / 3,
            "a key is not as it was loaded");
  }
  bench.sheet.AtMost("Peak resident memory while loading / the budget",
                     memory[kOurs] / Once(static_cast<double>(bench.memory_bytes) / kGiB), 1.25);
  if (!bench.alone) bench.sheet.AtLeast("Loading rate / RocksDB's", rate[kOurs] / rate[kTheirs], 5);
}

void MeasureCheckpoint(LargeBench& bench) {
  EpochalTable table(bench.PathOf(kOurs), bench.options());
  const uint64_t state = RestingBytes(bench, table);
  Workload workload(bench.keys);
  auto& time = bench.sheet.Add("A checkpoint after 100,000 updates, ms");
  Series share;
  for (int round = 0; round < bench.rounds; ++round) {
    workload.Update(table, Spread::kUniform, 100'000);
    table.Rest();
    const uint64_t written = BytesWritten();
    const Stopwatch watch;
    Must(table.store().Checkpoint());
    time[kOurs].Add(1e3 * watch.seconds());
    share.Add(100 * Ratio(BytesWritten() - written, state));
  }
  bench.sheet.AtMost("Bytes that it writes, % of the state", share, 2);
}

void MeasureUpdates(LargeBench& bench) {
  auto& cached = bench.sheet.Add("Uniform updates from the page cache, thousands/s");
  auto& skewed = bench.sheet.Add("Updates of which 9 in 10 hit 1% of the keys, thousands/s");
  auto& uncached = bench.sheet.Add("Uniform updates from the disk, thousands/s");
  auto& memory = bench.sheet.Add("Peak resident memory under those, GiB");
  const DiskWatch disk(bench.PathOf(kOurs));
  Workload workload(bench.keys);
  for (int round = 0; round < bench.rounds; ++round) {
    for (const char* system : SystemsOf(bench)) {
      const MemoryMeter meter;
      const std::unique_ptr<LargeTable> table = Open(bench, system);
      Preload(bench.PathOf(system));
      // Each is first run for a while, to fill the system's own caches.
      workload.Update(*table, Spread::kUniform, UINT64_MAX, bench.seconds / 4);
      cached[system].Add(workload.Update(*table, Spread::kUniform, UINT64_MAX, bench.seconds) /
                         1e3);
      workload.Update(*table, Spread::kSkewed, UINT64_MAX, bench.seconds);
      skewed[system].Add(workload.Update(*table, Spread::kSkewed, UINT64_MAX, bench.seconds) / 1e3);
      table->Rest();
      uncached[system].Add(UpdateFromDisk(bench, system, *table, workload) / 1e3);
      memory[system].Add((meter.start_bytes() + meter.peak_bytes()) / kGiB);
    }
  }
  EpochalTable table(bench.PathOf(kOurs), bench.options());
  const uint64_t resting = RestingBytes(bench, table);
  NoteDisk(bench, "after the updates", resting, disk.peak_bytes());
  if (bench.alone) return;
  bench.sheet.AtLeast("Uniform updates from the page cache / RocksDB's",
                      cached[kOurs] / cached[kTheirs], 5);
  bench.sheet.AtLeast("Uniform updates from the disk / RocksDB's",
                      uncached[kOurs] / uncached[kTheirs], 3);
  bench.sheet.AtLeast("Skewed updates / RocksDB's", skewed[kOurs] / skewed[kTheirs], 5);
}

void MeasureOpening(LargeBench& bench) {
  for (const bool cold : {false, true}) {
    const std::string how = cold ? "with a cold page cache" : "with a warm page cache";
    auto& time = bench.sheet.Add("From a clean close to the first answer, " + how + ", ms");
    for (int round = -1; round < 3 * bench.rounds; ++round) {
      for (const char* system : SystemsOf(bench)) {
        if (cold) Evict(bench.PathOf(system));
        const Stopwatch watch;
        const std::unique_ptr<LargeTable> table = Open(bench, system);
        table->ValueOf(Workload::Key(bench.keys / 3));
        if (round >= 0) time[system].Add(1e3 * watch.seconds());
      }
    }
    if (!bench.alone)
      bench.sheet.AtMost("Opening " + how + " / RocksDB's", time[kOurs] / time[kTheirs], 2);
  }
}

void UpdateUntilKilled(const LargeBench& bench) {
  EpochalTable table(bench.PathOf(kOurs), bench.options());
  Workload workload(bench.keys);
  workload.Update(table, Spread::kUniform, UINT64_MAX, bench.seconds / 4);
  std::cout << "under way" << std::endl;
  while (true) workload.Update(table, Spread::kUniform, UINT32_MAX);
}

void MeasureKill(LargeBench& bench) {
  const replay::Scratch standard(bench.directory);
  WriteJournal({}, standard.path());
  Preload(bench.PathOf(kOurs));
  auto& time = bench.sheet.Add("From SIGKILL under uniform updates to the first answer, s");
  std::mt19937 random(1);
  for (int round = 0; round < 2 * bench.rounds - 1; ++round) {
    const auto writer = Must(tools::Process::Start(
        {"/proc/self/exe", "--until-killed", "--directory", bench.directory, "--keys",
         std::to_string(bench.keys), "--memory", std::to_string(bench.memory_bytes), "--seconds",
         std::to_string(bench.seconds)},
        {}));
    Require(writer->ReadLine().has_value(), "the writer has failed");
    std::this_thread::sleep_for(std::chrono::milliseconds(random() % 4000));
    writer->Kill();
    writer->Wait();
    {
      const Stopwatch watch;
      EpochalTable table(bench.PathOf(kOurs), bench.options());
      table.ValueOf(Workload::Key(bench.keys / 3));
      time[kOurs].Add(watch.seconds());
    }
    time["a replay of the standard load"].Add(ReplayJournal(standard.path()).seconds);
  }
  bench.sheet.AtMost("Opening after SIGKILL / a replay of the standard load",
                     time[kOurs] / time["a replay of the standard load"], 2);
}

void MeasureVerify(LargeBench& bench) {
  const MemoryMeter meter;
  const Stopwatch watch;
  for (const absl::Status& damage : Must(Verify(bench.PathOf(kOurs))).damage) Must(damage);
  auto& figures = bench.sheet.Add("Verifying the store");
  figures["seconds"].Add(watch.seconds());
  figures["peak resident memory, GiB"].Add((meter.start_bytes() + meter.peak_bytes()) / kGiB);
  Require(Must(Must(Snapshot::Open(bench.PathOf(kOurs))).GetPartition(EpochalTable::kName, 0))
                  .key_count == bench.keys,
          "keys are missing");
}

// The segments that go are spread evenly, so some have entries only in memory.
void MeasureRemoval(LargeBench& bench) {
  constexpr uint64_t kSegments = 2000;
  constexpr uint64_t kSegmentKeys = 10'000;
  auto& time = bench.sheet.Add("A tenth of 2,000 segments of 10,000 keys, s");
  for (int round = 0; round < bench.rounds; ++round) {
    const replay::Scratch scratch(bench.directory);
    EpochalTable table(scratch.path(), bench.options(), kSegmentKeys);
    const Stopwatch loading;
    Workload(kSegments * kSegmentKeys).Load(table);
    time["loading them"].Add(loading.seconds() / 10);
    const Stopwatch removing;
    for (uint64_t number = 9; number < kSegments; number += 10) {
      const KeysReleased released = Must(table.store().Commit(
          RemoveSegment{EpochalTable::kName, 0, EpochalTable::SegmentName(number)}));
      Require(released.removed == kSegmentKeys, "a segment has lost keys");
    }
    time["removing them, each with a sync"].Add(removing.seconds());
  }
  bench.sheet.AtMost("Removing a tenth of 2,000 segments / loading that tenth",
                     time["removing them, each with a sync"] / time["loading them"], 1);
}

}  // namespace epochal::bench
