// What every operation's handler is given and returns.
#pragma once

#include <absl/status/statusor.h>

#include "epochal/results.h"
#include "state/apply.h"
#include "state/state.h"

namespace epochal::state {

struct Context {
  State& state;
  const Prepared& prepared;
  Committed committed;         // The index that the operation takes if it is accepted.
  uint64_t scanned_bytes = 0;  // The operation's cost beyond its own bytes, in bytes scanned.

  // Counts views, partitions, sources or segments that the operation visits, beyond its own bytes.
  void Visited(uint64_t entries) { scanned_bytes += entries * 1024; }
};

// A handler checks, then changes: when it refuses, the state's content is as it was.
using Outcome = absl::StatusOr<Result>;

}  // namespace epochal::state
