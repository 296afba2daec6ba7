#pragma once

#include <absl/status/statusor.h>

#include "replay/image/loaded.h"
#include "tools/inspect/difference.h"

namespace epochal::inspect {

// Reads only the pages of the buckets that differ, where both sides keep a digest. May throw
// Damage.
absl::StatusOr<Difference> CompareStates(const replay::Loaded& a, const replay::Loaded& b,
                                         const Scope& scope);

}  // namespace epochal::inspect
