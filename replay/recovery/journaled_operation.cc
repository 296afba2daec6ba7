#include "replay/recovery/journaled_operation.h"

#include "base/errors.h"
#include "base/invariant.h"
#include "schema/row.h"

namespace epochal::replay {

absl::StatusOr<schema::Words> JournaledOperation::Words(schema::Encoded& expanded) const {
  if (record.head.empty()) return schema::WordsOf(record.bytes);
  absl::StatusOr<schema::Encoded> whole =
      schema::ExpandRow(schema::WordsOf(record.head), record.bytes);
  if (!whole.ok()) return Unreplayable(whole.status());
  expanded = *std::move(whole);
  return expanded;
}

absl::Status JournaledOperation::Prepare(uint64_t key_seed, schema::Encoded& expanded,
                                         state::Prepared& prepared) const {
  ASSIGN_OR_RETURN(const schema::Words words, Words(expanded));
  const absl::Status status = state::Prepare(words, key_seed, prepared);
  prepared.detail = state::Detail::kNone;
  return Unreplayable(status);
}

absl::Status JournaledOperation::Apply(const state::Prepared& prepared, state::State& state,
                                       uint64_t& work, const state::StepWatcher& watcher) const {
  EPOCHAL_CHECK(record.index == state.index + 1);
  return Unreplayable(state::Apply(prepared, state, work, watcher).status());
}

absl::Status JournaledOperation::Unreplayable(const absl::Status& why) const noexcept try {
  if (why.ok() || state::IsFailure(why)) return why;
  const std::string what = fmt::format("at index {}, {}", record.index, MessageOf(why));
  // Only an upgrade past this build's levels is journaled and then refused for its level.
  if (ErrorOf(why) == Error::kTooNew || ErrorOf(why) == Error::kLevel) {
    return journal::TooNew(chunk.source, what);
  }
  return chunk.damaged(chunk, record, what);
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

}  // namespace epochal::replay
