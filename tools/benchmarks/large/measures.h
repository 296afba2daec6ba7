// The parts of `tools/bench --large`.
#pragma once

#include <cstdint>
#include <string>

#include "tools/benchmarks/large/table.h"
#include "tools/benchmarks/sheet.h"

namespace epochal::bench {

struct LargeBench {
  // Without history, so that the directory holds only what a recovery needs.
  Options options() const {
    return {.create_if_missing = true, .history_bytes = 0, .memory_bytes = memory_bytes};
  }
  std::string PathOf(const char* system) const { return directory + "/" + system; }

  uint64_t keys = 0;
  uint64_t memory_bytes = 0;
  int rounds = 0;
  double seconds = 0;  // For each round of updates.
  std::string directory;
  bool alone = false;  // Without RocksDB.
  Sheet sheet;
};

// MeasureLoad leaves the tables that the next five work on.
void MeasureLoad(LargeBench& bench);
void MeasureCheckpoint(LargeBench& bench);
void MeasureUpdates(LargeBench& bench);
void MeasureOpening(LargeBench& bench);
void MeasureKill(LargeBench& bench);
void MeasureVerify(LargeBench& bench);

void MeasureRemoval(LargeBench& bench);

// What MeasureKill starts as a process of its own. It prints a line once it is under way.
[[noreturn]] void UpdateUntilKilled(const LargeBench& bench);

}  // namespace epochal::bench
