// An operation that comes back from the journal. It was accepted once, so a refusal now means
// damage or a newer release, and the error says which, and where.
#pragma once

#include <cstdint>

#include <absl/status/status.h>

#include "journal/journal.h"
#include "state/apply.h"

namespace epochal::replay {

struct JournaledOperation {
  // The operation's bytes. Those of a compact row are made in `expanded`.
  absl::StatusOr<schema::Words> Words(schema::Encoded& expanded) const;

  // Like state::Prepare and state::Apply, but errors go through Unreplayable.
  absl::Status Prepare(uint64_t key_seed, schema::Encoded& expanded,
                       state::Prepared& prepared) const;
  absl::Status Apply(const state::Prepared& prepared, state::State& state, uint64_t& work,
                     const state::StepWatcher& watcher = {}) const;

  // Turns the reason why this operation cannot be replayed into the error to report. OK stays OK.
  absl::Status Unreplayable(const absl::Status& why) const noexcept;

  const journal::Chunk& chunk;
  const journal::Record& record;
};

}  // namespace epochal::replay
