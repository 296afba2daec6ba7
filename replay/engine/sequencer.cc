#include "replay/engine/sequencer.h"

#include "base/boundaries.h"
#include "base/invariant.h"

namespace epochal::replay {

void Sequencer::Lead(std::unique_ptr<journal::Appender> journal) {
  EPOCHAL_CHECK(!leading_);
  journal_ = std::move(journal);
  leading_ = true;
}

absl::Status Sequencer::Reserve(uint64_t space) {
  RETURN_IF_ERROR(stop_.status());
  return stop_.StopIfBroken(OperationStep(
      [&] { return AsIo(images_.WithRoom([&] { return journal_->Reserve(space); })); }));
}

absl::StatusOr<Result> Sequencer::Apply(const state::Prepared& operation) {
  return state_.Apply(operation, [&](const state::State& after) {
    for (const auto& observer : observers_) observer->Applied(operation, after);
    // Last, so that no failure follows it. And under the state's lock, so that no reader sees an
    // index that the journal has yet to hear of.
    if (leading_) journal_->Append(after.index, schema::BytesOf(operation.words));
  });
}

absl::StatusOr<journal::Position> Sequencer::PlaceForImage() {
  RETURN_IF_ERROR(stop_.status());
  journal::Position position = followed_;
  const auto rotate = [&]() -> absl::Status {
    ASSIGN_OR_RETURN(position, journal_->Rotate());
    return absl::OkStatus();
  };
  if (leading_) RETURN_IF_ERROR(AsIo(images_.WithRoom(rotate)));
  EPOCHAL_CHECK(position.index == state_.index());
  return position;
}

void Sequencer::SetFollowed(journal::Position position) {
  EPOCHAL_CHECK(!leading_ && position.index == state_.index());
  followed_ = position;
}

}  // namespace epochal::replay
