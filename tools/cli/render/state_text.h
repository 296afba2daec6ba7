#pragma once

#include <cstdint>

#include "replay/image/loaded.h"
#include "tools/output.h"

namespace epochal::cli {

// Prints a state as readable text. json::WriteState is the JSON form.
void PrintState(const state::State& state, uint64_t state_hash, bool with_keys, Output& out,
                const replay::Selection& only);

void PrintReports(const state::Partition& partition, size_t indent, Output& out);

}  // namespace epochal::cli
