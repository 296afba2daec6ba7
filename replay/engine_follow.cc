// The part of Engine that serves a follower.
#include "replay/engine.h"
#include "replay/stored.h"

namespace epochal::replay {

std::unique_ptr<Engine> Engine::Follow(journal::File lock, Recovery start, const Options& options,
                                       AfterImage after_image) {
  std::unique_ptr<Engine> engine(new Engine(start.survey.directory, options, *start.survey.fs));
  engine->lock_ = std::move(lock);
  engine->after_image_ = std::move(after_image);
  engine->followed_ = {start.tail.after, start.tail.after_checksum.value_or(0)};
  engine->Adopt(std::move(start));
  return engine;
}

absl::Status Engine::ApplyDurable(const journal::Chunk& chunk, journal::Position end) {
  const std::lock_guard no_snapshot(commit_mutex_);
  if (stop_) return Stopped();
  state::Prepared prepared;
  for (const journal::Record& record : chunk.records) {
    const Stored stored{chunk, record};
    absl::Status status = Catching(Error::kIo, [&] { return stored.Prepare(key_seed_, prepared); });
    const std::lock_guard no_read(state_mutex_);
    if (status.ok()) status = stored.Apply(prepared, state_, work_since_image_);
    if (!status.ok()) {
      stop_ = {ErrorOf(status), std::string(MessageOf(status))};
      return status;
    }
    watch_.Applied(prepared.checked.operation, state_.index);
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

absl::Status Engine::Lead(std::unique_ptr<journal::Appender> journal) {
  const std::lock_guard not_closing(close_mutex_);
  const std::lock_guard no_commit(commit_mutex_);
  if (stop_) {
    journal->Close().IgnoreError();
    return Stopped();
  }
  journal_ = std::move(journal);
  leading_ = true;
  StartWorkers({});
  return absl::OkStatus();
}

void Engine::Halt(const absl::Status& why) {
  const std::scoped_lock lock(commit_mutex_, state_mutex_);
  if (!stop_) stop_ = {ErrorOf(why), std::string(MessageOf(why))};
}

absl::Status Engine::health() {
  const std::lock_guard lock(state_mutex_);
  return stop_ ? Stopped() : absl::OkStatus();
}

}  // namespace epochal::replay
