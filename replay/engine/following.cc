// The part of Engine that serves a follower.
#include "replay/engine/engine.h"
#include "replay/recovery/journaled_operation.h"

namespace epochal::replay {

std::unique_ptr<Engine> Engine::Follow(HeldDirectory directory, Recovery start,
                                       const Options& options, AfterImage after_image) {
  std::unique_ptr<Engine> engine(new Engine(std::move(directory), options));
  engine->after_image_ = std::move(after_image);
  engine->followed_ = {start.tail.after, start.tail.after_checksum.value_or(0)};
  engine->Adopt(std::move(start));
  return engine;
}

// Any failure stops the engine, since the state may then be in the middle of the frames, and a
// second attempt would apply some records twice.
absl::Status Engine::ApplyDurable(const journal::Chunk& chunk, journal::Position end) {
  const std::lock_guard no_snapshot(commit_mutex_);
  RETURN_IF_ERROR(stop_);
  state::Prepared prepared;
  for (const journal::Record& record : chunk.records) {
    const Stored stored{chunk, record};
    absl::Status status = Catching(Error::kIo, [&] { return stored.Prepare(key_seed_, prepared); });
    const std::lock_guard no_read(state_mutex_);
    if (status.ok()) {
      status = Catching(Error::kIo, [&]() -> absl::Status {
        RETURN_IF_ERROR(stored.Apply(prepared, state_, work_));
        watch_.Applied(prepared.checked.operation, state_.index);
        return absl::OkStatus();
      });
    }
    if (!status.ok()) return stop_ = StoppedBy(status);
  }
  followed_ = end;
  return absl::OkStatus();
}

journal::Position Engine::followed() {
  const std::lock_guard lock(commit_mutex_);
  return followed_;
}

void Engine::Rebase(Snapshot snapshot) {
  const std::scoped_lock lock(commit_mutex_, state_mutex_);
  std::swap(state_, snapshot.state);
  key_seed_ = state_.key_seed;
  followed_ = snapshot.position;
}

absl::Status Engine::Lead(std::unique_ptr<journal::Appender> journal,
                          std::chrono::milliseconds period) {
  const std::lock_guard not_closing(close_mutex_);
  const std::lock_guard no_commit(commit_mutex_);
  RETURN_IF_ERROR(stop_);
  StartWorkers(period);
  journal_ = std::move(journal);
  leading_ = true;
  background_.Report(Background::Task::kFollow, absl::OkStatus());
  return absl::OkStatus();
}

}  // namespace epochal::replay
