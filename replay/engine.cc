#include "replay/engine.h"

#include "journal/writer.h"
#include "replay/create.h"
#include "replay/log.h"
#include "replay/retention.h"
#include "schema/text.h"

namespace epochal::replay {
namespace {

constexpr std::chrono::milliseconds kMarkPeriod{1000};

// Writing a byte of an image takes about as long as replaying this many of operations.
constexpr uint64_t kWorkPerImageByte = 3;

// Within an open store, a path that has vanished is an I/O failure and not an unknown name.
absl::Status AsIo(const absl::Status& status) {
  return absl::IsNotFound(status) ? MakeError(Error::kIo, MessageOf(status)) : status;
}

}  // namespace

Engine::Engine(std::string directory, Options options, FileSystem& fs)
    : directory_(std::move(directory)), options_(std::move(options)), fs_(fs) {}

Engine::~Engine() {
  if (journal_ == nullptr) return;
  InBackground("closing the store", [this] { return Close(); });
}

absl::StatusOr<std::unique_ptr<Engine>> Engine::Open(const std::string& directory, Mode mode,
                                                     const Options& options,
                                                     const Environment& environment) {
  return Catching(Error::kIo, [&]() -> absl::StatusOr<std::unique_ptr<Engine>> {
    ASSIGN_OR_RETURN(std::string path, CleanPath(directory));
    std::unique_ptr<Engine> engine(new Engine(std::move(path), options, *environment.fs));
    RETURN_IF_ERROR(engine->Start(mode, environment));
    return engine;
  });
}

absl::Status Engine::Start(Mode mode, const Environment& environment) {
  if (mode == Mode::kCreate || options_.create_if_missing) {
    state::State empty;
    empty.level = options_.level;
    RETURN_IF_ERROR(CheckLevel(empty.level));
    ASSIGN_OR_RETURN(lock_, MakeAndLock(fs_, directory_));
    const absl::Status surveyed = SurveyStore(fs_, directory_).status();
    const bool create = mode == Mode::kCreate || absl::IsNotFound(surveyed);
    RETURN_IF_ERROR(create ? CreateStore(fs_, directory_, empty) : surveyed);
  } else {
    absl::StatusOr<journal::File> lock = journal::File::Lock(fs_, directory_);
    if (absl::IsNotFound(lock.status())) return NotAStore(directory_);
    ASSIGN_OR_RETURN(lock_, std::move(lock));
  }
  return Resume(environment);
}

absl::Status Engine::Resume(const Environment& environment) {
  ASSIGN_OR_RETURN(Recovery recovery,
                   Recover(fs_, directory_,
                           {.key_seed = environment.key_seed, .progress = environment.progress}));
  // A copy of a store may have dropped the folder while it was empty.
  RETURN_IF_ERROR(journal::MakeDirectory(fs_, ImageFolder(directory_)));
  RETURN_IF_ERROR(journal::Remove(fs_, ImageScratchPath(directory_)));
  journal::Appender::Settings settings{options_.segment_bytes};
  if (!environment.timers) settings.max_linger = {};
  ASSIGN_OR_RETURN(journal_, recovery.survey.journal->Continue(recovery.end, settings));

  Adopt(std::move(recovery));
  leading_ = true;
  StartWorkers(environment);
  return absl::OkStatus();
}

void Engine::Adopt(Recovery recovery) {
  for (const absl::Status& flaw : recovery.flaws) {
    Log(options_.logger, Severity::kWarning,
        fmt::format("{}. The store was recovered without it", MessageOf(flaw)));
  }
  if (recovery.end.torn_bytes > 0) {
    Log(options_.logger, Severity::kWarning,
        fmt::format("dropped a write that was never acknowledged; its bytes are in {}",
                    journal::Writer::TornPath(directory_, recovery.end)));
  }
  Log(options_.logger, Severity::kInfo,
      fmt::format("opened {} at index {}, after replaying {} operations", directory_,
                  recovery.state.index, recovery.counts.operations));

  id_ = recovery.survey.journal->identity().id;
  state_ = std::move(recovery.state);
  key_seed_ = state_.key_seed;
  work_since_image_ = recovery.counts.work;
  image_bytes_ = recovery.image_bytes;
}

void Engine::StartWorkers(const Environment& environment) {
  const auto mark = [this] {
    records_last_second_ = records_this_second_.exchange(0);
    InBackground("recording the journal's progress", [this] { return RecordProgress(); });
  };
  const auto checkpoint = [this] {
    InBackground("an automatic checkpoint", [this] {
      // A call may be left over from before the last checkpoint began.
      std::unique_lock lock(commit_mutex_);
      if (!CheckpointIsDue()) return absl::OkStatus();
      lock.unlock();
      return Checkpoint().status();
    });
  };
  if (environment.timers) marker_.emplace(mark, kMarkPeriod);
  if (options_.auto_checkpoint) checkpointer_.emplace(checkpoint, std::nullopt);
}

absl::Status Engine::RecordProgress() {
  if (!health().ok()) journal_->Resign();
  return journal_->RecordProgress();
}

Pending Engine::Prepare(absl::StatusOr<schema::Encoded> encoded) const {
  Pending pending;
  absl::Status status = encoded.status();
  if (!leading_)
    status = Fail(Error::kIo, "{} is a follower; promote it, or commit to the writer", directory_);
  if (status.ok()) {
    pending.encoded = *std::move(encoded);
    status = Catching(Error::kIo,
                      [&] { return state::Prepare(pending.encoded, key_seed_, pending.prepared); });
  }
  // This build encoded it, so a choice that is unknown here is just a wrong number.
  if (absl::IsUnimplemented(status)) status = MakeError(Error::kInvalid, MessageOf(status));
  if (!status.ok()) pending.answer = status;
  return pending;
}

std::span<Pending> Engine::Submit(std::span<Pending> operations, CommitOptions options) {
  const std::lock_guard lock(commit_mutex_);
  size_t answered = 0;
  for (Pending& pending : operations) {
    ++answered;
    if (pending.answer.ok()) {
      const std::optional<uint64_t> if_index = std::exchange(options.if_index, std::nullopt);
      const bool expected = stop_ || !if_index || *if_index == state_.index;
      pending.answer = expected ? Admit(pending.prepared) : NotAt(*if_index, state_.index);
      pending.rests_on = state_.index;
      if (!expected) break;
    }
    if (pending.answer.ok()) continue;
    if (!options.keep_going || stop_ || state::IsFatal(pending.answer.status())) break;
  }
  if (checkpointer_ && CheckpointIsDue()) checkpointer_->Wake();
  return operations.first(answered);
}

absl::StatusOr<Result> Engine::Admit(const state::Prepared& prepared) {
  if (stop_) return Stopped();
  RETURN_IF_ERROR(
      AsIo(Catching(Error::kIo, [&] { return journal_->Reserve(prepared.words.size_bytes()); })));

  // A reader must not see an index that the journal has yet to hear of.
  const std::lock_guard lock(state_mutex_);
  absl::StatusOr<Result> answer = Catching(Error::kIo, [&] {
    absl::StatusOr<Result> applied = state::Apply(prepared, state_, work_since_image_);
    if (!applied.ok()) return applied;
    watch_.Applied(prepared.checked.operation, state_.index);
    journal_->Append(schema::BytesOf(prepared.words));
    return applied;
  });
  records_this_second_ += prepared.hashes.size();
  if (state::IsFatal(answer.status())) {
    stop_ = {ErrorOf(answer.status()),
             fmt::format("the store has stopped ({}); reopen it", MessageOf(answer.status()))};
  }
  return answer;
}

void Engine::Await(std::span<Pending> operations) {
  for (Pending& pending : operations) {
    if (state::IsFatal(pending.answer.status())) continue;
    try {
      // A refusal changed nothing, so its outcome cannot be unknown.
      const absl::Status durable = pending.answer.ok() ? journal_->WaitDurable(pending.rests_on)
                                                       : journal_->Drain(pending.rests_on);
      if (!durable.ok()) pending.answer = durable;
    } catch (const std::bad_alloc&) {  // While it described a failed write.
      pending.answer = absl::UnknownError("");
    }
    if (!pending.answer.ok()) continue;
    Catching(Error::kIo, [&] {
      watch_.Durable(pending.prepared.checked.operation, *pending.answer, options_.logger);
      return absl::OkStatus();
    }).IgnoreError();  // The answer stands, even if there is no memory to log it.
  }
}

absl::StatusOr<Result> Engine::Commit(absl::StatusOr<schema::Encoded> encoded,
                                      CommitOptions options) {
  Pending pending = Prepare(std::move(encoded));
  pending.prepared.wants_outcomes = true;
  Await(Submit({&pending, 1}, options));
  return std::move(pending.answer);
}

std::vector<absl::StatusOr<Result>> Engine::CommitAll(std::span<const Operation> operations,
                                                      CommitOptions options) {
  std::vector<absl::StatusOr<Result>> answers;
  std::vector<Pending> pending;
  const absl::Status room = Catching(Error::kIo, [&] {
    answers.reserve(operations.size());
    pending.reserve(operations.size());
    return absl::OkStatus();
  });
  if (!room.ok()) return {room};
  for (const Operation& operation : operations) {
    pending.push_back(Prepare(schema::Encode(operation)));
    pending.back().prepared.wants_outcomes = true;
  }
  const std::span<Pending> submitted = Submit(pending, options);
  Await(submitted);
  for (Pending& one : submitted) answers.push_back(std::move(one.answer));
  return answers;
}

absl::Status Engine::CommitFailure(const OffloadFailure& failure) {
  const absl::Status commit = CommitTyped(failure).status();
  watch_.Settle(failure.table, commit);
  if (commit.ok() || absl::IsNotFound(commit)) return absl::OkStatus();
  absl::Status lost = At(
      fmt::format("a restart would forget the offload failure of table {}", Quote(failure.table)),
      commit);
  Log(options_.logger, Severity::kError, MessageOf(lost));
  return lost;
}

absl::StatusOr<uint64_t> Engine::Checkpoint() {
  const std::lock_guard one_at_a_time(checkpoint_mutex_);
  // While the snapshot lives, each record may copy a page.
  const state::PageReserve reserve(records_last_second_ + records_this_second_);
  ASSIGN_OR_RETURN(Snapshot snapshot, TakeSnapshot());
  const uint64_t index = snapshot.position.index;
  RETURN_IF_ERROR(SaveHeld(std::move(snapshot)));
  return index;
}

absl::StatusOr<Snapshot> Engine::TakeSnapshot() {
  const std::lock_guard lock(commit_mutex_);
  if (stop_) return Stopped();
  work_since_image_ = 0;  // Even if it fails: the next attempt should not come at once.
  // Every image starts a segment, so that a restart reads, and a trim keeps, nothing before it.
  const absl::StatusOr<journal::Position> position = leading_ ? journal_->Rotate() : followed_;
  RETURN_IF_ERROR(AsIo(position.status()));
  return Snapshot{state_, *position, leading_};
}

absl::Status Engine::Save(Snapshot snapshot) {
  const std::lock_guard one_at_a_time(checkpoint_mutex_);
  RETURN_IF_ERROR(health());
  return SaveHeld(std::move(snapshot));
}

absl::Status Engine::SaveHeld(Snapshot snapshot) {
  return AsIo(Catching(Error::kDamaged, [&]() -> absl::Status {
    const uint64_t index = snapshot.position.index;
    const ImageHeader header = HeaderOf(snapshot.state, id_, snapshot.position);
    ASSIGN_OR_RETURN(image_bytes_, WriteImage(fs_, directory_, snapshot.state, header));
    Log(options_.logger, Severity::kInfo,
        fmt::format("wrote {} ({} bytes)", ImagePath(directory_, index), image_bytes_.load()));
    if (after_image_) return after_image_(snapshot, header);
    snapshot = {};
    return TrimHistory(fs_, directory_, *journal_, index, options_.history_bytes);
  }));
}

bool Engine::CheckpointIsDue() const {
  return !stop_ && work_since_image_ >
                       std::max(options_.min_checkpoint_bytes, image_bytes_ * kWorkPerImageByte);
}

absl::Status Engine::Close() {
  const std::lock_guard closing(close_mutex_);
  if (!lock_.is_open()) return absl::OkStatus();
  absl::Status status;
  for (const OffloadFailure& failure : watch_.ClaimUncommitted({}))
    status.Update(CommitFailure(failure));
  if (checkpointer_) checkpointer_->Stop();
  if (marker_) marker_->Stop();

  const std::lock_guard no_checkpoint(checkpoint_mutex_);
  const std::lock_guard no_commit(commit_mutex_);
  {
    const std::lock_guard no_read(state_mutex_);
    stop_ = {Error::kRefused, fmt::format("{} is closed", directory_)};
  }
  const journal::File lock = std::move(lock_);
  if (leading_) status.Update(journal_->Close());
  return status;
}

void Engine::InBackground(std::string_view task, const std::function<absl::Status()>& work) {
  const absl::Status status = Catching(Error::kIo, work);
  if (status.ok()) return;
  Log(options_.logger, Severity::kError, fmt::format("{} failed: {}", task, MessageOf(status)));
}

absl::Status NotAt(uint64_t expected, uint64_t index) {
  return Fail(Error::kStale, "the store is at index {}, not {}; nothing was applied", index,
              expected);
}

}  // namespace epochal::replay
