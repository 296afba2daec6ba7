#pragma once

#include <cstdint>

#include "state/state.h"
#include "tools/output.h"

namespace epochal::cli {

// Prints a state as readable text. json::WriteState is the JSON form.
void PrintState(const state::State& state, uint64_t state_hash, bool with_keys, Output& out);

void PrintReports(const state::Partition& partition, size_t indent, Output& out);

}  // namespace epochal::cli
