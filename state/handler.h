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
  Committed committed;  // The index that the operation takes if it is accepted.
  uint64_t scanned_bytes = 0;
};

// A handler checks, then changes: when it refuses, the state's content is as it was.
using Outcome = absl::StatusOr<Result>;

}  // namespace epochal::state
