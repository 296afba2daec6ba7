// The part of Engine that writes images and gives up history.
#include <thread>

#include "replay/engine/engine.h"
#include "replay/log.h"
#include "state/upsert/keys/remap.h"

namespace epochal::replay {
namespace {

// With fewer keys, even a copy of every page holds the commits up for only a moment.
constexpr uint64_t kKeysWorthAReserve = 250'000;

// A busy host commits several times within this.
constexpr std::chrono::milliseconds kFirstLook{5};

uint64_t CountKeys(const state::State& state) {
  uint64_t keys = 0;
  for (const auto& table : state.tables) {
    for (const auto& partition : table.second->partitions) keys += partition.second->keys.size();
  }
  return keys;
}

}  // namespace

CheckpointSchedule::Effort Engine::effort() const {
  return {work_, replayed_file_bytes_ + (leading_ ? journal_->file_bytes() : 0)};
}

bool Engine::CheckpointIsDue() const {
  return stop_.ok() && schedule_.IsDue(effort(), CheckpointSchedule::Clock::now());
}

void Engine::WakeCheckpointerIfDue() {
  if (checkpointer_ && CheckpointIsDue()) checkpointer_->Wake();
}

void Engine::CheckpointIfDue() {
  const std::lock_guard one_at_a_time(checkpoint_mutex_);
  // The call may be left over from before the last checkpoint began.
  if (const std::lock_guard lock(commit_mutex_); !CheckpointIsDue()) return;
  background_.Report(Background::Task::kCheckpoint, CheckpointHeld().status());
}

absl::StatusOr<uint64_t> Engine::Checkpoint() {
  const std::lock_guard one_at_a_time(checkpoint_mutex_);
  absl::StatusOr<uint64_t> index = CheckpointHeld();
  if (index.ok()) background_.Report(Background::Task::kCheckpoint, absl::OkStatus());
  return index;
}

// While the snapshot lives, a commit copies each page that it changes, and would wait for fresh
// memory. So this watches which pages the commits change, and readies memory until it has caught
// up.
void Engine::ReserveForCopies(state::PageReserve& reserve) {
  std::unique_lock lock(commit_mutex_);
  if (!stop_.ok() || !leading_ || CountKeys(state_) < kKeysWorthAReserve) return;
  const size_t most = state::PagesInUse();
  busy_.emplace();
  lock.unlock();
  std::this_thread::sleep_for(kFirstLook);
  lock.lock();
  for (bool grew = true; grew && reserve.pages() < std::min(busy_->size(), most);) {
    const size_t goal = std::min(busy_->size(), most);
    lock.unlock();
    while (grew && reserve.pages() < goal) grew = reserve.Grow();
    lock.lock();
  }
  busy_.reset();
}

absl::StatusOr<uint64_t> Engine::CheckpointHeld() {
  state::PageReserve reserve;
  ReserveForCopies(reserve);
  absl::StatusOr<Snapshot> snapshot = Catching(Error::kIo, [this] { return TakeSnapshot(); });
  if (!snapshot.ok()) {
    const std::lock_guard lock(commit_mutex_);
    schedule_.Fail(CheckpointSchedule::Clock::now());
    return snapshot.status();
  }
  const uint64_t index = snapshot->position.index;
  RETURN_IF_ERROR(SaveHeld(*std::move(snapshot)));
  return index;
}

absl::StatusOr<Snapshot> Engine::TakeSnapshot() {
  const std::lock_guard lock(commit_mutex_);
  RETURN_IF_ERROR(stop_);
  journal::Position position = followed_;
  // Every image starts a segment, so that a restart reads, and a trim keeps, nothing before it.
  const auto rotate = [&]() -> absl::Status {
    ASSIGN_OR_RETURN(position, journal_->Rotate());
    return absl::OkStatus();
  };
  if (leading_) RETURN_IF_ERROR(AsIo(MakingRoom(rotate)));
  schedule_.Begin(effort());
  return Snapshot{state_, position, leading_};
}

absl::Status Engine::Save(Snapshot snapshot) {
  const std::lock_guard one_at_a_time(checkpoint_mutex_);
  RETURN_IF_ERROR(CheckRunning());
  return SaveHeld(std::move(snapshot));
}

absl::Status Engine::SaveHeld(Snapshot snapshot) {
  const absl::StatusOr<uint64_t> bytes =
      Catching(Error::kDamaged, [&] { return WriteAndTrim(std::move(snapshot)); });
  const std::lock_guard lock(commit_mutex_);
  bytes.ok() ? schedule_.Succeed(*bytes) : schedule_.Fail(CheckpointSchedule::Clock::now());
  return Catching(Error::kIo, [&] { return AsIo(bytes.status()); });
}

// Returns the image's size.
absl::StatusOr<uint64_t> Engine::WriteAndTrim(Snapshot snapshot) {
  const uint64_t index = snapshot.position.index;
  const ImageHeader header = HeaderOf(snapshot.state, id_, snapshot.position);
  WrittenImage image;
  RETURN_IF_ERROR(MakingRoom([&]() -> absl::Status {
    ASSIGN_OR_RETURN(image, WriteImage(disk_, directory_, snapshot.state, header));
    return absl::OkStatus();
  }));
  Log(options_.logger, Severity::kInfo,
      fmt::format("wrote {} ({} bytes)", ImagePath(directory_, index), image.bytes));
  // Without the memory for it, the pages stay where they are until the next checkpoint.
  const absl::Status remapped =
      Catching(Error::kDamaged, [&] { return Remap(index, image.mapped); });
  if (!IsShortage(remapped)) RETURN_IF_ERROR(remapped);
  if (after_image_) {
    RETURN_IF_ERROR(after_image_(snapshot, header));
  } else {
    snapshot = {};
    RETURN_IF_ERROR(retention_->Trim(index));
  }
  return image.bytes;
}

// A file that is mapped keeps its room after it is deleted. The snapshot that `pages` came from
// must still be alive, since they are known by their addresses.
absl::Status Engine::Remap(uint64_t image, const std::vector<MappedPage>& pages) {
  if (pages.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Image opened, Image::Open(disk_, directory_, image));
  ASSIGN_OR_RETURN(const state::KeyMap::Replacements replacements, opened.MapAgain(pages));
  const std::scoped_lock lock(commit_mutex_, state_mutex_);
  if (stop_.ok()) state::RemapPages(replacements, state_);
  return absl::OkStatus();
}

absl::Status Engine::Trim() {
  const std::lock_guard not_closed(checkpoint_mutex_);
  RETURN_IF_ERROR(CheckRunning());
  return retention_ ? AsIo(retention_->Trim()) : absl::OkStatus();
}

absl::Status Engine::MakingRoom(absl::FunctionRef<absl::Status()> attempt) {
  while (true) {
    absl::Status status = attempt();
    if (ReasonOf(status) != Reason::kDiskFull || !retention_) return status;
    const uint64_t freed = retention_->GiveUpSome().value_or(0);
    if (freed == 0) return status;
    Log(options_.logger, Severity::kWarning,
        fmt::format("the disk of {} is full, so {} bytes of its history were deleted; make room, "
                    "or keep less with `epochal settings --history`",
                    directory_, freed));
  }
}

}  // namespace epochal::replay
