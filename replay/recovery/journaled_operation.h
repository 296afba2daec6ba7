// An operation that comes back from the journal. It was accepted once, so a refusal now means
// damage or a newer release, and the error says which, and where.
#pragma once

#include <cstdint>

#include <absl/status/status.h>

#include "journal/journal.h"
#include "state/apply.h"

namespace epochal::replay {

struct JournaledOperation {
  // As state::Prepare and state::Apply.
  absl::Status Prepare(uint64_t key_seed, state::Prepared& prepared) const;
  absl::Status Apply(const state::Prepared& prepared, state::State& state, uint64_t& work) const;

  // The error for it, given why this build cannot take it. OK if `why` is.
  absl::Status Unreplayable(const absl::Status& why) const noexcept;

  const journal::Chunk& chunk;
  const journal::Record& record;
};

}  // namespace epochal::replay
