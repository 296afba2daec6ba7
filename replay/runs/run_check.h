#pragma once

#include <cstdint>

#include <absl/status/status.h>

#include "replay/runs/run_file.h"

namespace epochal::replay {

// Checks every byte of a run, also of pieces that no state uses any more, and that a lookup would
// find each entry. `key_seed` is its store's.
absl::Status CheckRun(const RunFile& run, uint64_t key_seed);

}  // namespace epochal::replay
