#include "replay/replica/follower.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "replay/log.h"
#include "state/state_hash.h"

namespace epochal::etcd {
namespace {

using namespace std::chrono_literals;
using Task = replay::Background::Task;

// Under a stream of commits, a follower that asked at once would ask for each.
constexpr auto kPauseAfterRead = 10ms;
constexpr auto kPauseAfterFailure = 500ms;

// Whoever has the directory's lock knows that an earlier writer of this name is dead.
std::string WriterName(const std::string& directory) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  struct stat info {};
  stat(directory.c_str(), &info);
  std::error_code ignored;
  return fmt::format("{}:{} #{:x}", host.data(),
                     std::filesystem::canonical(directory, ignored).string(), info.st_ino);
}

}  // namespace

Follower::Follower(const replay::HeldDirectory& directory, ReplicaOptions options,
                   std::shared_ptr<Site> site, uint64_t history_bytes)
    : directory_(directory.path()),
      writer_name_(WriterName(directory_)),
      options_(std::move(options)),
      site_(std::move(site)),
      keeper_(directory.disk(), directory_, site_, history_bytes) {}

Follower::~Follower() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  if (engine_ == nullptr || !engine_->leading()) site_->keys()->client().Hurry();
  lock.unlock();
  changed_.notify_all();
  if (tailer_.joinable()) tailer_.join();
  saver_.reset();
  engine_.reset();
}

absl::StatusOr<std::shared_ptr<Follower>> Follower::Open(const std::string& directory,
                                                         const ReplicaOptions& options,
                                                         const replay::Environment& environment) {
  return Catching(Error::kIo, [&]() -> absl::StatusOr<std::shared_ptr<Follower>> {
    ASSIGN_OR_RETURN(const std::string path, replay::CleanPath(directory));
    ASSIGN_OR_RETURN(auto site, Site::Open(path, options));
    if (site == nullptr)
      return Fail(Error::kNotFound, "{} is no replica; make one with `epochal init DIR --etcd`",
                  path);
    ASSIGN_OR_RETURN(auto held, replay::HeldDirectory::Take(
                                    {}, path, replay::Settings::ChosenIn(options.store)));
    std::shared_ptr<Follower> follower(
        new Follower(held, options, std::move(site), *environment.SettingsFor(held).history_bytes));
    RETURN_IF_ERROR(follower->Start(std::move(held), environment.progress));
    return follower;
  });
}

absl::Status Follower::Start(replay::HeldDirectory directory, const replay::Progress& progress) {
  const journal::Disk disk = directory.disk();
  RETURN_IF_ERROR(journal::MakeDirectory(disk, replay::ImageFolder(directory_)));
  site_->CopyBundlesTo(disk, directory_);
  ASSIGN_OR_RETURN(replay::Recovery start,
                   replay::FindStart(disk, directory_, {.remote = site_.get()}));
  // If etcd has lost what an image holds, nothing may be built on it.
  RETURN_IF_ERROR(start.survey.journal->Read(start.tail)->Open());
  imaged_ = start.image.value_or(0);
  if (start.image) keeper_.Note(imaged_, start.image_hash);
  engine_ = replay::Engine::Follow(std::move(directory), std::move(start), options_.store,
                                   std::bind_front(&Keeper::AfterImage, &keeper_));
  saver_.emplace([this] { SaveQueued(); }, std::nullopt);
  const std::lock_guard stepping(step_mutex_);
  return CatchUp(progress).status();
}

void Follower::Tail() {
  tailer_ = std::thread([this] { Run(); });
}

void Follower::Run() {
  while (engine_->CheckRunning().ok()) {
    const absl::StatusOr<Meta> meta = Catching(Error::kIo, [this] { return Step(); });
    HaltIfLasting(meta.status()).IgnoreError();
    if (!engine_->CheckRunning().ok()) break;
    std::unique_lock lock(mutex_);
    if (stopping_) break;  // A request that was cut short for that is no failure.
    lock.unlock();
    engine_->background().Report(Task::kFollow, meta.status());
    lock.lock();
    if (changed_.wait_for(lock, meta.ok() ? kPauseAfterRead : kPauseAfterFailure,
                          [this] { return stopping_ || engine_->leading(); }))
      break;
    lock.unlock();
    Catching(Error::kIo, [&] {
      if (meta.ok() && meta->identity) site_->keys()->AwaitChange(*meta);
      return absl::OkStatus();
    }).IgnoreError();  // It only saves polling.
  }
  if (engine_->leading()) engine_->background().Report(Task::kFollow, absl::OkStatus());
  changed_.notify_all();
}

absl::StatusOr<Meta> Follower::Step() {
  std::unique_lock stepping(step_mutex_);
  if (const std::lock_guard lock(mutex_); stopping_ || engine_->leading()) return Meta();
  ASSIGN_OR_RETURN(Meta meta, CatchUp());
  stepping.unlock();
  if (options_.auto_promote && !meta.writer) RETURN_IF_ERROR(Promote(/*force=*/false));
  return meta;
}

absl::Status Follower::HaltIfLasting(const absl::Status& status) noexcept {
  // Trouble with etcd, the archive or the disk may pass.
  if (status.ok() || (absl::IsUnavailable(status) && engine_->CheckRunning().ok())) return status;
  if (ErrorOf(status) != Error::kRefused) {  // Else the host has closed the store.
    const absl::Status said =
        Catching(Error::kIo, [&] { return At("the replica has stopped", status); });
    replay::Log(options_.store.logger, Severity::kError, MessageOf(said));
  }
  engine_->Halt(status);
  changed_.notify_all();
  return status;
}

absl::StatusOr<Meta> Follower::CatchUp(const replay::Progress& progress) {
  while (true) {
    const uint64_t reached = engine_->followed().index;
    ASSIGN_OR_RETURN(Meta meta, site_->Look(keeper_.FirstWanted(reached)));
    {
      const std::lock_guard lock(mutex_);
      head_ = meta.head.index;
      writer_ = meta.writer;
      heard_ = Clock::now();
    }
    RETURN_IF_ERROR(keeper_.Compare(meta));
    if (reached < meta.start.index) {
      ASSIGN_OR_RETURN(replay::Snapshot bundled, site_->LoadBundle(UINT64_MAX));
      engine_->Rebase(std::move(bundled));
      changed_.notify_all();
      continue;
    }
    const journal::etcd::View view(site_->keys(), meta);
    for (const auto& [index, checkpoint] : meta.checkpoints) {
      if (index < reached || index <= imaged_) continue;
      RETURN_IF_ERROR(ReadTo(view, {index, checkpoint.checksum}, progress));
      RETURN_IF_ERROR(PassCheckpoint(meta));
    }
    RETURN_IF_ERROR(ReadTo(view, meta.head, progress));
    return meta;
  }
}

absl::Status Follower::ReadTo(const journal::etcd::View& view, journal::Position end,
                              const replay::Progress& progress) {
  const journal::Position start = engine_->followed();
  const auto cursor = view.ReadTo({start.index, start.checksum}, end);
  for (journal::Chunk chunk;;) {
    ASSIGN_OR_RETURN(const bool more, cursor->Read(chunk));
    if (!more) return absl::OkStatus();
    RETURN_IF_ERROR(engine_->ApplyDurable(chunk, cursor->end().position));
    if (progress) progress(cursor->end().position.index, view.acknowledged());
    const std::lock_guard lock(mutex_);
    changed_.notify_all();
    if (stopping_) return Fail(Error::kRefused, "{} is closed", directory_);
  }
}

// The image is written in the background. The hash is taken here, or a replica that has diverged
// could be promoted meanwhile.
absl::Status Follower::PassCheckpoint(const Meta& meta) {
  ASSIGN_OR_RETURN(std::optional<replay::Snapshot> snapshot, engine_->TakeSnapshot());
  const state::State& state = snapshot->state;
  RETURN_IF_ERROR(Catching(Error::kDamaged, [&] {
    keeper_.Note(state.index, state::StateHash(state));
    return keeper_.Compare(meta);
  }));
  imaged_ = state.index;
  const std::lock_guard lock(mutex_);
  queued_.swap(snapshot);
  saver_->Wake();
  return absl::OkStatus();
}

void Follower::SaveQueued() {
  std::unique_lock lock(mutex_);
  std::optional<replay::Snapshot> snapshot = std::exchange(queued_, std::nullopt);
  lock.unlock();
  if (!snapshot || !engine_->CheckRunning().ok()) return;
  const absl::Status saved = HaltIfLasting(engine_->Save(*std::move(snapshot)));
  if (engine_->CheckRunning().ok()) engine_->background().Report(Task::kCheckpoint, saved);
}

absl::Status Follower::FinishImages() {
  saver_->Stop();
  RETURN_IF_ERROR(engine_->CheckRunning());
  return engine_->background().FailureOf(Task::kCheckpoint);
}

absl::Status Follower::Promote(bool force) {
  const std::lock_guard stepping(step_mutex_);
  ASSIGN_OR_RETURN(const ReplicaStatus status, GetStatus());
  if (status.leading) return absl::OkStatus();
  // Most of the way first: from the takeover on, nobody can write.
  RETURN_IF_ERROR(HaltIfLasting(CatchUp().status()));
  ASSIGN_OR_RETURN(const auto term,
                   journal::etcd::Term::Take(site_->keys(), {writer_name_, options_.lease, force}));
  const absl::Status led = Catching(Error::kIo, [&] { return Lead(term); });
  if (!led.ok()) term->Resign();
  return HaltIfLasting(led);
}

absl::Status Follower::Lead(const std::shared_ptr<journal::etcd::Term>& term) {
  ASSIGN_OR_RETURN(const Meta meta, CatchUp());
  keeper_.Lead(term);
  ASSIGN_OR_RETURN(auto writer,
                   journal::etcd::View(site_->keys(), meta, term).Continue({meta.head}, {}));
  // Reads fail once the lease may have run out, so it must last until the timer first renews it.
  const std::chrono::milliseconds lease = options_.lease;
  if (!term->CheckLease(lease / 2).ok()) RETURN_IF_ERROR(writer->RecordProgress());
  RETURN_IF_ERROR(engine_->Lead(std::move(writer), std::clamp(lease / 3, 100ms, 1000ms)));
  const std::lock_guard lock(mutex_);
  changed_.notify_all();
  return absl::OkStatus();
}

absl::StatusOr<ReplicaStatus> Follower::GetStatus() {
  ASSIGN_OR_RETURN(const uint64_t index, engine_->Get(&state::State::index));
  const std::lock_guard lock(mutex_);
  if (engine_->leading()) return ReplicaStatus{.leading = true, .index = index, .writer = writer_};
  return ReplicaStatus{false, index, head_ - std::min(head_, index),
                       std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - heard_),
                       writer_};
}

absl::Status Follower::WaitFor(uint64_t index, Deadline deadline) {
  while (true) {
    ASSIGN_OR_RETURN(const uint64_t reached, engine_->Get(&state::State::index));
    if (reached >= index) return absl::OkStatus();
    if (Deadline::clock::now() >= deadline) {
      return Fail(Error::kTimeout, "{} is at index {}, and has not reached {} in time", directory_,
                  reached, index);
    }
    // A writer's own commits wake nobody, so this also polls.
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, std::min(deadline, Deadline::clock::now() + kPauseAfterRead));
  }
}

}  // namespace epochal::etcd
