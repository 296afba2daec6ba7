// A state as the JSON of `epochal dump`.
#pragma once

#include <cstdint>

#include "epochal/results.h"
#include "state/state.h"
#include "tools/json/write/writer.h"

namespace epochal::json {

// Writes the state as one line. `state_hash` is passed in because `state` may be only a selection
// from the hashed state. May throw Damage.
void WriteState(const state::State& state, uint64_t state_hash, bool with_keys, Writer& out);

// Writes the location's members, without the braces.
void WriteLocation(const KeyLocation& location, Writer& out);

inline constexpr uint64_t kReportVersion = 1;
inline constexpr std::string_view kDigestAlgorithm = "xor-xxh64-256-v1";

void WriteReport(const Report& report, Writer& out);

}  // namespace epochal::json
