// A state as the JSON of `epochal dump`.
#pragma once

#include <cstdint>

#include "epochal/results.h"
#include "replay/image/loaded.h"
#include "state/state.h"
#include "tools/json/write/writer.h"

namespace epochal::json {

// Writes the selected views and tables as one line. `state_hash` is passed in because a bundle's
// state may lack the rest. May throw Damage.
void WriteState(const state::State& state, uint64_t state_hash, bool with_keys, Writer& out,
                const replay::Selection& only = {});

// These write members, without the braces.
void WriteTable(const state::Table& table, bool with_keys, Writer& out);
void WritePartition(const state::Partition& partition, bool with_keys, Writer& out);
void WriteSegment(const SegmentInfo& segment, Writer& out);
void WriteLocation(const KeyLocation& location, Writer& out);

inline constexpr uint64_t kReportVersion = 1;
inline constexpr std::string_view kDigestAlgorithm = "xor-xxh64-256-v1";

void WriteReport(const Report& report, Writer& out);

}  // namespace epochal::json
