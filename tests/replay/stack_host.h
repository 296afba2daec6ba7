// A database with real rows and three levels of views, which it renames, swaps, drops and rewrites.
#pragma once

#include <cstdint>
#include <string>

#include "tests/replay/simulated_host.h"

namespace epochal::test {

enum class StackLapse {
  kNone,
  // Of the store. For the first two the host takes each such raise back at once.
  kNoRaiseAtAChangedEpoch,
  kNoRaiseAtAGainedSource,
  kUsableLooksNoDeeper,
  // Duty 5.
  kRewritesWithoutInvalidating,
  // Duty 6.
  kDropsAViewBeforeItTells,
  kDropsAPartitionBeforeItTells,
  kSwapsBeforeItTells,
  kRefreshesDuringAChange,
};

// Returns what was wrong the first time that a usable partition, once caught up, differed from the
// query's result, or if a last refresh of every view leaves any partition unusable. Returns nothing
// if all was right.
std::string SimulateStackHost(uint64_t seed, StackLapse lapse, Tally& tally);

}  // namespace epochal::test
