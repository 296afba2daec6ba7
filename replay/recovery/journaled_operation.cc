#include "replay/recovery/journaled_operation.h"

#include "base/boundaries.h"

namespace epochal::replay {

absl::Status Stored::Prepare(uint64_t key_seed, state::Prepared& prepared) const {
  const absl::Status status = state::Prepare(schema::WordsOf(record.bytes), key_seed, prepared);
  prepared.detail = state::Detail::kNone;
  return status.ok() ? status : Unreplayable(status);
}

absl::Status Stored::Apply(const state::Prepared& prepared, state::State& state,
                           uint64_t& work) const {
  const absl::Status status = state::Apply(prepared, state, work).status();
  return status.ok() ? status : Unreplayable(status);
}

absl::Status Stored::Unreplayable(const absl::Status& why) const {
  if (state::IsFatal(why)) return why;  // The fault is not the operation's.
  const std::string what = fmt::format("at index {}, {}", record.index, MessageOf(why));
  // Only an upgrade past this build's levels is journaled and then refused for its level.
  if (ErrorOf(why) == Error::kTooNew || ErrorOf(why) == Error::kLevel) {
    return journal::TooNew(chunk.path, what);
  }
  return journal::Damaged(chunk.path, chunk.OffsetOf(record), what);
}

}  // namespace epochal::replay
