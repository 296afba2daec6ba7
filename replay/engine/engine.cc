// The part of Engine that opens, watches and closes a store.
#include "replay/engine/engine.h"

#include "journal/local/writer.h"
#include "replay/directory/create.h"
#include "replay/log.h"

namespace epochal::replay {
namespace {

// Bounds what is acknowledged beyond the mark, and how long a deleted journal goes unnoticed.
constexpr std::chrono::milliseconds kTickPeriod{1000};

absl::StatusOr<HeldDirectory> HoldStore(const Disk& disk, const std::string& path,
                                        Engine::Mode mode, const Options& options) {
  const Settings chosen = Settings::ChosenIn(options);
  if (mode == Engine::Mode::kOpen && !options.create_if_missing) {
    absl::StatusOr<HeldDirectory> held = HeldDirectory::Take(disk, path, chosen);
    // A mistyped path may well lead to a directory in which no lock can be made.
    if (!held.ok() && absl::IsNotFound(SurveyStore(disk, path).status())) return NotAStore(path);
    return held;
  }
  state::State empty;
  empty.level = options.level;
  RETURN_IF_ERROR(CheckLevel(empty.level));
  ASSIGN_OR_RETURN(HeldDirectory held, HeldDirectory::Make(disk, path, chosen));
  const absl::Status surveyed = SurveyStore(held.disk(), path).status();
  if (mode == Engine::Mode::kCreate || absl::IsNotFound(surveyed)) {
    RETURN_IF_ERROR(CheckVacant(held.disk(), path));
    RETURN_IF_ERROR(LayOutStore(held.disk(), path, empty));
  } else {
    RETURN_IF_ERROR(surveyed);
  }
  return held;
}

}  // namespace

absl::Status AsIo(const absl::Status& status) {
  return absl::IsNotFound(status) ? MakeError(Error::kIo, MessageOf(status)) : status;
}

Engine::Engine(HeldDirectory directory, Options options)
    : directory_(directory.path()),
      options_(std::move(options)),
      disk_(directory.disk()),
      held_(std::move(directory)),
      schedule_(options_.min_checkpoint_bytes),
      background_(options_.logger) {}

Engine::~Engine() {
  if (!leading_) return;
  const absl::Status closed = Catching(Error::kIo, [this] {
    const absl::Status status = Close();
    return status.ok() ? status : At("closing the store failed", status);
  });
  if (!closed.ok()) Log(options_.logger, Severity::kError, MessageOf(closed));
}

absl::StatusOr<std::unique_ptr<Engine>> Engine::Open(const std::string& directory, Mode mode,
                                                     const Options& options,
                                                     const Environment& environment) {
  return Catching(Error::kIo, [&]() -> absl::StatusOr<std::unique_ptr<Engine>> {
    ASSIGN_OR_RETURN(const std::string path, CleanPath(directory));
    ASSIGN_OR_RETURN(HeldDirectory held, HoldStore(environment.disk, path, mode, options));
    std::unique_ptr<Engine> engine(new Engine(std::move(held), options));
    RETURN_IF_ERROR(engine->Resume(environment));
    return engine;
  });
}

absl::Status Engine::Resume(const Environment& environment) {
  ASSIGN_OR_RETURN(Recovery recovery,
                   Recover(disk_, directory_,
                           {.key_seed = environment.key_seed, .progress = environment.progress}));
  // A copy of a store may have dropped the folder while it was empty.
  RETURN_IF_ERROR(journal::MakeDirectory(disk_, ImageFolder(directory_)));
  journal::Appender::Settings appending{options_.segment_bytes};
  if (!environment.timers) appending.max_linger = {};
  ASSIGN_OR_RETURN(journal_, recovery.survey.journal->Continue(recovery.end, appending));
  const Settings settings = environment.SettingsFor(held_);
  retention_.emplace(disk_, directory_, *journal_,
                     Retention::Limits{*settings.history_bytes, *settings.history_age});

  Adopt(std::move(recovery));
  StartWorkers(environment.timers ? std::optional(kTickPeriod) : std::nullopt);
  leading_ = true;
  return absl::OkStatus();
}

void Engine::Adopt(Recovery recovery) {
  // The store must open all the same: a full disk, for one, is mended only by a store that is open.
  if (const absl::Status adopted = held_.Adopt(); !adopted.ok()) {
    Log(options_.logger, Severity::kWarning,
        fmt::format("the store's settings are not in full effect: {}", MessageOf(adopted)));
  }
  for (const absl::Status& flaw : recovery.flaws) {
    Log(options_.logger, Severity::kWarning,
        fmt::format("{}. The store was recovered without it", MessageOf(flaw)));
  }
  if (recovery.end.torn_bytes > 0) {
    const std::string saved = journal::Writer::TornPath(directory_, recovery.end);
    Log(options_.logger, Severity::kWarning,
        fmt::format("dropped a write that was never acknowledged{}",
                    journal::Stat(disk_, saved).ok() ? "; its bytes are in " + saved : ""));
  }
  Log(options_.logger, Severity::kInfo,
      fmt::format("opened {} at index {}, after replaying {} operations", directory_,
                  recovery.state.index, recovery.counts.operations));

  id_ = recovery.survey.journal->identity().id;
  state_ = std::move(recovery.state);
  key_seed_ = state_.key_seed;
  work_ = recovery.counts.work;
  replayed_file_bytes_ = recovery.file_bytes;
  schedule_.Succeed(recovery.image_bytes);
}

// If a thread cannot start, none is left running.
void Engine::StartWorkers(std::optional<std::chrono::milliseconds> period) {
  try {
    if (options_.auto_checkpoint)
      checkpointer_.emplace([this] { CheckpointIfDue(); }, std::nullopt);
    if (period) timer_.emplace([this] { Tick(); }, period);
  } catch (...) {
    checkpointer_.reset();
    throw;
  }
}

void Engine::Tick() {
  if (!leading_) return;
  background_.Report(Background::Task::kRecordProgress,
                     Catching(Error::kIo, [this] { return AsIo(RecordProgress()); }));
  // A failed checkpoint is tried again even if nothing more is committed. The lease on etcd is
  // renewed from this thread, so it must not wait for a commit.
  if (checkpointer_ && !background_.FailureOf(Background::Task::kCheckpoint).ok()) {
    checkpointer_->Wake();
  }
}

absl::Status Engine::RecordProgress() {
  if (!CheckRunning().ok()) journal_->Resign();
  RETURN_IF_ERROR(journal_->RecordProgress());
  absl::Status locked = held_.CheckInPlace();
  if (ReasonOf(locked) != Reason::kStopped) return locked;
  Halt(MakeError(Reason::kStopped, StoppedMessage(locked)));
  return CheckRunning();
}

void Engine::Halt(const absl::Status& why) noexcept {
  const std::scoped_lock lock(commit_mutex_, state_mutex_);
  stop_.Update(StoppedBy(why));
}

absl::Status Engine::CheckRunning() {
  const std::lock_guard lock(state_mutex_);
  return stop_;
}

absl::Status Engine::Health() {
  RETURN_IF_ERROR(CheckRunning());
  if (leading_) RETURN_IF_ERROR(journal_->Health());
  return background_.AnyFailure();
}

absl::Status Engine::Close() {
  const std::lock_guard closing(close_mutex_);
  if (!held_.held()) return absl::OkStatus();
  const absl::Status closed = Fail(Error::kRefused, "{} is closed", directory_);
  absl::Status status = CheckRunning();
  for (const OffloadFailure& failure : watch_.ClaimUncommitted({}))
    status.Update(CommitFailure(failure));
  if (checkpointer_) checkpointer_->Stop();
  if (timer_) timer_->Stop();

  const std::lock_guard no_checkpoint(checkpoint_mutex_);
  const std::lock_guard no_commit(commit_mutex_);
  {
    const std::lock_guard no_read(state_mutex_);
    status.Update(std::exchange(stop_, closed));
  }
  const HeldDirectory released = std::move(held_);
  if (leading_) status.Update(AsIo(journal_->Close()));
  status.Update(background_.FailureOf(Background::Task::kCheckpoint));
  return status;
}

absl::Status StoppedBy(const absl::Status& why) noexcept {
  if (!absl::IsUnavailable(why)) return why;
  try {
    return MakeError(Reason::kStopped, MessageOf(why));
  } catch (const std::bad_alloc&) {
    return StoppedOutOfMemory();
  }
}

}  // namespace epochal::replay
