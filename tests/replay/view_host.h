// A database with real rows, whose one view is the union of two base tables. It follows the refresh
// protocol.
#pragma once

#include <cstdint>
#include <string>

#include "tests/replay/simulated_host.h"

namespace epochal::test {

// A way in which the host, or for the first the store, departs from the protocol.
enum class Lapse {
  kNone,
  kPublishesTheCurrentEpoch,
  // Duty 1.
  kChangesBeforeItTells,
  kCapturesDuringAChange,
  kForgetsWhatAReplaceFeeds,
  // Duty 2.
  kBeginsWithoutASync,
  kCapturesWithoutASync,
  kReadsBeyondTheSources,
  // Duty 3.
  kKeepsWhatItReadBefore,
  // Duty 4.
  kLetsACancelledTaskWrite,
  kLetsItWriteAndRaises,  // Which mends the lapse before it.
};

// Returns what was wrong the first time that a clean partition of the normal view, once caught up,
// differed from the query's result. Returns nothing if none ever did.
std::string SimulateViewHost(uint64_t seed, Lapse lapse, Tally& tally);

}  // namespace epochal::test
