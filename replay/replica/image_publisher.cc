#include "replay/replica/image_publisher.h"

#include "base/errors.h"
#include "journal/etcd/writer.h"
#include "replay/directory/layout.h"

namespace epochal::etcd {

void ImagePublisher::Note(uint64_t index, uint64_t state_hash) {
  const MutexLock lock(mutex_);
  unconfirmed_[index] = state_hash;
}

absl::Status ImagePublisher::Compare(const Meta& meta) {
  const MutexLock lock(mutex_);
  for (const auto& [index, checkpoint] : meta.checkpoints) {
    const auto own = unconfirmed_.find(index);
    if (own == unconfirmed_.end() || !checkpoint.state_hash) continue;
    if (own->second != checkpoint.state_hash) {
      return Fail(Error::kDamaged,
                  "{} has diverged: at index {} its stateHash is {:016x} and the writer's {:016x}. "
                  "`epochal diff` with --at-a and --at-b shows how; then attach a new directory",
                  directory_, index, own->second, *checkpoint.state_hash);
    }
    // The writer will record no more hashes for this index or earlier ones.
    unconfirmed_.erase(unconfirmed_.begin(), std::next(own));
  }
  return absl::OkStatus();
}

uint64_t ImagePublisher::FirstWanted(uint64_t index) {
  const MutexLock lock(mutex_);
  return unconfirmed_.empty() ? index : std::min(index, unconfirmed_.begin()->first);
}

void ImagePublisher::Lead(std::shared_ptr<journal::etcd::Term> term) {
  const MutexLock lock(mutex_);
  term_ = std::move(term);
}

absl::Status ImagePublisher::Saved(replay::Cut cut) {
  const auto& [state, header, as_writer, drop_history] = cut;
  const uint64_t history_bytes = drop_history ? 0 : history_bytes_;
  Note(state.index, header.state_hash);
  // Compares hashes before deleting older images, since the new image may have diverged.
  ASSIGN_OR_RETURN(const Meta meta, remote_->Look(state.index));
  RETURN_IF_ERROR(Compare(meta));
  if (history_bytes != UINT64_MAX) RETURN_IF_ERROR(DeleteOldImages());
  if (!as_writer) return absl::OkStatus();
  MutexLock lock(mutex_);
  const auto term = term_;
  unconfirmed_.clear();
  lock.Unlock();
  return Announce(*term, state, header, history_bytes);
}

absl::Status ImagePublisher::Announce(const journal::etcd::Term& term, const state::State& state,
                                      const replay::ImageHeader& header,
                                      uint64_t history_bytes) const {
  journal::etcd::Checkpoint checkpoint{header.position.checksum, header.state_hash};
  RETURN_IF_ERROR(journal::etcd::RecordCheckpoint(term, state.index, checkpoint));
  if (remote_->settings().archive.empty() || state.index == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Meta meta, remote_->Look(0));
  uint64_t previous = 0;
  for (const auto& [index, each] : meta.checkpoints) {
    if (index < state.index && !each.bundle.empty()) previous = index;
    if (index == state.index) checkpoint.bundle = each.bundle;
  }
  ASSIGN_OR_RETURN(checkpoint.bundle, remote_->Export(state, header, checkpoint.bundle));
  RETURN_IF_ERROR(journal::etcd::RecordCheckpoint(term, state.index, checkpoint));
  if (history_bytes == UINT64_MAX) return absl::OkStatus();
  return journal::etcd::TrimTo(term, history_bytes == 0 ? state.index : previous);
}

absl::Status ImagePublisher::DeleteOldImages() const {
  ASSIGN_OR_RETURN(const std::vector<uint64_t> images, replay::ListImages(disk_, directory_));
  for (size_t i = 0; i + 2 < images.size(); ++i) {
    RETURN_IF_ERROR(journal::Remove(disk_, replay::ImagePath(directory_, images[i])));
  }
  return absl::OkStatus();
}

}  // namespace epochal::etcd
