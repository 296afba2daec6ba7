// Saving a state some of whose keys cannot be read.
#pragma once

#include <string>
#include <vector>

#include <absl/status/status.h>

#include "state/state.h"

namespace epochal::replay {

// Empties each partition that has runs and fails its audit, and sets its `keys_lost`. Its segments
// stay, so that the rest of the journal is accepted as it was.
absl::Status DropUnreadableKeys(state::State& state);

// After that replay: empties those partitions again, and marks their tables as failed. Returns the
// tables' names.
std::vector<std::string> FailTablesWithLostKeys(state::State& state);

}  // namespace epochal::replay
