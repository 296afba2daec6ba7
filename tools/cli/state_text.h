#pragma once

#include <cstdint>

#include "state/state.h"
#include "tools/json/output.h"

namespace epochal::cli {

// What json::WriteState does, for people.
void PrintState(const state::State& state, uint64_t state_hash, bool with_keys, json::Output& out);

void PrintReports(const state::Partition& partition, size_t indent, json::Output& out);

}  // namespace epochal::cli
