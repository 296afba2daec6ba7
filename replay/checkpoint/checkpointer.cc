#include "replay/checkpoint/checkpointer.h"

#include "base/boundaries.h"
#include "base/invariant.h"
#include "replay/log.h"
#include "state/audit.h"
#include "state/upsert/keys/remap.h"

namespace epochal::replay {

Checkpointer::Checkpointer(const Parts& parts, const Recovery& opened)
    : parts_(parts),
      disk_(opened.survey.disk),
      directory_(opened.survey.directory),
      store_(opened.survey.journal->identity().id),
      replayed_disk_bytes_(opened.disk_bytes),
      schedule_(parts.options.min_checkpoint_bytes),
      image_index_(opened.image.value_or(0)) {
  schedule_.Succeed(opened.image_bytes);
}

void Checkpointer::Start() {
  if (parts_.options.auto_checkpoint)
    worker_.emplace(Worker::Lane::kImages, [this] { CheckpointIfDue(); });
}

void Checkpointer::WakeIfDue() {
  if (parts_.sequencer.journal() != nullptr && worker_ && IsDue()) worker_->Wake();
}

void Checkpointer::Stop() {
  if (worker_) worker_->Stop();
}

CheckpointSchedule::Effort Checkpointer::effort() const {
  const journal::Appender* journal = parts_.sequencer.journal();
  return {parts_.sequencer.work(),
          replayed_disk_bytes_ + (journal == nullptr ? 0 : journal->disk_bytes())};
}

bool Checkpointer::IsDue() {
  const MutexLock lock(schedule_mutex_);
  return parts_.stop.running() && schedule_.IsDue(effort(), parts_.timers.Now());
}

void Checkpointer::CheckpointIfDue() {
  const MutexLock lock(mutex_);
  // The call may be left over from before the last checkpoint began.
  if (!IsDue()) return;
  parts_.background.Report(Background::Task::kCheckpoint,
                           CutAndSave(/*drop_history=*/false).status());
}

absl::StatusOr<uint64_t> Checkpointer::Checkpoint(bool drop_history) {
  const MutexLock lock(mutex_);
  absl::StatusOr<uint64_t> index = CutAndSave(drop_history);
  if (index.ok()) parts_.background.Report(Background::Task::kCheckpoint, absl::OkStatus());
  return index;
}

absl::StatusOr<uint64_t> Checkpointer::CutAndSave(bool drop_history) {
  std::optional<PageReserve> reserve;
  // Without the memory for a forecast, the commits only wait longer.
  ThreadStep([&] {
    if (parts_.sequencer.journal() != nullptr) forecast_->Fill(parts_.state, reserve);
    return absl::OkStatus();
  }).IgnoreError();
  absl::StatusOr<Cut> cut = TakeCut();
  if (!cut.ok()) {
    ++failures_;
    const MutexLock lock(schedule_mutex_);
    schedule_.Fail(parts_.timers.Now());
    return cut.status();
  }
  cut->drop_history = drop_history;
  const uint64_t index = cut->state.index;
  RETURN_IF_ERROR(SaveAndSchedule(*std::move(cut)));
  return index;
}

absl::StatusOr<Cut> Checkpointer::TakeCut() {
  absl::StatusOr<Cut> cut = ThreadStep([this]() -> absl::StatusOr<Cut> {
    Sequencer& sequencer = parts_.sequencer;
    MutexLock between_frames(sequencer.place_mutex());
    const bool as_writer = sequencer.journal() != nullptr;
    // So that little is left to sync while the commits wait.
    if (as_writer) RETURN_IF_ERROR(sequencer.journal()->Drain(UINT64_MAX));
    state::State state;
    journal::Position position;
    {
      Reach all(PartName{});
      Hold hold(parts_.state.parts(), all);
      const FairLockGuard no_commit(sequencer.order());
      ASSIGN_OR_RETURN(state, parts_.state.Copy(hold, sequencer.index()));
      hold.Release();
      ASSIGN_OR_RETURN(position, sequencer.PlaceForImage());
      const MutexLock lock(schedule_mutex_);
      schedule_.Begin(effort());
    }
    between_frames.Unlock();
    EPOCHAL_CHECK(state::CountsAgree(state));
    const ImageHeader header = HeaderOf(state, store_, position);
    return Cut{std::move(state), header, as_writer};
  });
  RETURN_IF_ERROR(parts_.stop.StopIfBroken(cut.status()));
  return cut;
}

absl::Status Checkpointer::Save(Cut cut) {
  const MutexLock lock(mutex_);
  RETURN_IF_ERROR(parts_.stop.status());
  return SaveAndSchedule(std::move(cut));
}

absl::Status Checkpointer::SaveAndSchedule(Cut cut) {
  const auto start = LatencyMeter::Clock::now();
  uint64_t bytes = 0;
  absl::Status saved = parts_.stop.StopIfBroken(ThreadStep([&] {
    const absl::StatusOr<uint64_t> written = Write(std::move(cut));
    bytes = written.value_or(0);
    return AsIo(written.status());
  }));
  saved.ok() ? latency_.Add(LatencyMeter::Clock::now() - start) : void(++failures_);
  const MutexLock lock(schedule_mutex_);
  saved.ok() ? schedule_.Succeed(bytes) : schedule_.Fail(parts_.timers.Now());
  return saved;
}

// Returns the image's size.
absl::StatusOr<uint64_t> Checkpointer::Write(Cut cut) {
  const uint64_t index = cut.state.index;
  const auto may_write = [&stop = parts_.stop] {
    return stop.takes_writes() ? absl::OkStatus() : stop.status();
  };
  WrittenImage image;
  RETURN_IF_ERROR(parts_.images.WithRoom([&]() -> absl::Status {
    RETURN_IF_ERROR(may_write());
    ASSIGN_OR_RETURN(image, WriteImage(disk_, directory_, cut.state, cut.header));
    return absl::OkStatus();
  }));
  image_index_ = index;
  Log(parts_.options.logger, Severity::kInfo,
      fmt::format("wrote {} ({} bytes)", ImagePath(directory_, index), image.bytes));
  // Without the memory for it, the pages stay where they are until the next checkpoint.
  const absl::Status remapped = ThreadStep([&] { return Remap(index, image.mapped); });
  if (!IsShortage(remapped)) RETURN_IF_ERROR(remapped);
  RETURN_IF_ERROR(may_write());
  RETURN_IF_ERROR(parts_.images.Saved(std::move(cut)));
  return image.bytes;
}

// Moves the state's mapped pages to the new image, because a file that is mapped keeps its room
// after it is deleted. `pages` are known by their addresses, so their cut must still be alive.
absl::Status Checkpointer::Remap(uint64_t image, const std::vector<MappedPage>& pages) {
  if (pages.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Image opened, Image::Open(disk_, directory_, image));
  ASSIGN_OR_RETURN(const state::KeyMap::Replacements replacements, opened.MapAgain(pages));
  parts_.state.ForEachPartition([&](Part& part) { state::RemapPages(replacements, part.state); });
  return absl::OkStatus();
}

absl::Status Checkpointer::DropHistory() {
  const MutexLock lock(mutex_);
  RETURN_IF_ERROR(parts_.stop.status());
  return parts_.stop.StopIfBroken(ThreadStep([this] { return AsIo(parts_.images.DropHistory()); }));
}

void Checkpointer::AddTo(Metrics& metrics) const {
  metrics.image_index = image_index_;
  metrics.checkpoints = latency_.Read();
  metrics.failed_checkpoints = failures_;
}

}  // namespace epochal::replay
