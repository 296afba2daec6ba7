#pragma once

#include <absl/status/status.h>

#include "state/state.h"

namespace epochal::state {

// Recomputes from the keys all that is kept in step with them: the digests, the valid docs, the
// counts and each key's place in its map. The first difference is kDamaged.
absl::Status Audit(const State& state);
absl::Status Audit(const Partition& partition);

// Whether each partition's pages and segments count the same keys. Reads no key.
bool CountsAgree(const State& state);

}  // namespace epochal::state
