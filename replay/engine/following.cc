#include "replay/engine/following.h"

#include "base/boundaries.h"
#include "base/invariant.h"
#include "replay/log.h"
#include "replay/recovery/journaled_operation.h"

namespace epochal::replay {

journal::Position Following::position() {
  const MutexLock lock(parts_.sequencer.mutex());
  return parts_.sequencer.followed();
}

absl::Status Following::Apply(const journal::Chunk& chunk, journal::Position end) {
  Sequencer& sequencer = parts_.sequencer;
  // Held until the frames are applied or the store has stopped, so that no cut falls within one.
  const MutexLock lock(sequencer.mutex());
  state::Prepared prepared;
  for (const journal::Record& record : chunk.records) {
    const JournaledOperation operation{chunk, record};
    absl::Status status = OperationStep([&] {
      RETURN_IF_ERROR(parts_.stop.status());
      EPOCHAL_CHECK(record.index == parts_.state.index() + 1);
      return operation.Prepare(parts_.state.key_seed(), prepared);
    });
    if (status.ok()) status = operation.Unreplayable(sequencer.Apply(prepared).status());
    if (!status.ok()) return parts_.stop.Stop(status);
  }
  sequencer.SetFollowed(end);
  parts_.state.WakeWaiters();
  return absl::OkStatus();
}

void Following::Rebase(PlacedState later) {
  const MutexLock lock(parts_.sequencer.mutex());
  parts_.state.Replace(std::move(later.state));
  parts_.sequencer.SetFollowed(later.position);
}

void Following::SaveInBackground(Cut cut) {
  std::optional<Cut> newer = std::move(cut);
  const MutexLock lock(mutex_);
  queued_.swap(newer);
  saver_.Wake();
}

void Following::SaveQueued() {
  MutexLock lock(mutex_);
  std::optional<Cut> cut = std::exchange(queued_, std::nullopt);
  lock.Unlock();
  if (!cut || !parts_.stop.running()) return;
  const absl::Status saved = StopIfLasting(checkpointer_.Save(*std::move(cut)));
  if (parts_.stop.running()) parts_.background.Report(Background::Task::kCheckpoint, saved);
}

absl::Status Following::StopIfLasting(const absl::Status& outcome) noexcept {
  const bool may_pass = absl::IsUnavailable(outcome) && ReasonOf(outcome) != Reason::kInternal;
  if (outcome.ok() || (may_pass && parts_.stop.running())) return outcome;
  if (!absl::IsFailedPrecondition(outcome)) {  // Else the host has closed the store.
    Log(parts_.options.logger, Severity::kError, MessageOf(At("the replica has stopped", outcome)));
  }
  parts_.stop.Stop(outcome).IgnoreError();
  return outcome;
}

}  // namespace epochal::replay
