#include "replay/replica/image_publisher.h"

#include "base/errors.h"
#include "journal/etcd/writer.h"
#include "replay/directory/layout.h"

namespace epochal::etcd {
namespace {

// Exporting a byte and reading it back takes about as long as replaying this many.
constexpr uint64_t kWorkPerBundleByte = 3;

}  // namespace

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
  const uint64_t index = cut.state.index;
  Note(index, cut.header.state_hash);
  // Compares hashes before deleting older images, since the new image may have diverged.
  ASSIGN_OR_RETURN(const Meta meta, remote_->Look(index));
  RETURN_IF_ERROR(Compare(meta));
  if (cut.drop_history || history_bytes_ != UINT64_MAX) RETURN_IF_ERROR(DeleteOldImages());

  const bool has_archive = !remote_->settings().archive.empty() && index > 0;
  const bool keeps_list = has_archive && (cut.run_bytes > 0 || keep_bundles_ != UINT64_MAX);
  BundleList list;
  if (keeps_list) {
    ASSIGN_OR_RETURN(list, BundleList::Read(disk_, directory_));
    RETURN_IF_ERROR(Update(cut, list));
  }
  if (!cut.as_writer) return absl::OkStatus();
  MutexLock lock(mutex_);
  const auto term = term_;
  unconfirmed_.clear();
  lock.Unlock();
  RETURN_IF_ERROR(journal::etcd::RecordCheckpoint(
      *term, index, {cut.header.position.checksum, cut.header.state_hash}));
  // A bundle holds all keys, where a checkpoint with runs writes only those that have changed.
  const bool due =
      !cut.automatic || list.urls.empty() || list.work_since >= kWorkPerBundleByte * cut.run_bytes;
  if (!has_archive || !due) return absl::OkStatus();
  RETURN_IF_ERROR(Publish(*term, cut));
  if (!keeps_list) return absl::OkStatus();
  RETURN_IF_ERROR(Update(cut, list));
  return DeleteOldBundles(list);
}

absl::Status ImagePublisher::Publish(const journal::etcd::Term& term,
                                     const replay::Cut& cut) const {
  const uint64_t history_bytes = cut.drop_history ? 0 : history_bytes_;
  journal::etcd::Checkpoint checkpoint{cut.header.position.checksum, cut.header.state_hash};
  ASSIGN_OR_RETURN(const Meta meta, remote_->Look(0));
  uint64_t previous = 0;
  for (const auto& [index, each] : meta.checkpoints) {
    if (index < cut.state.index && !each.bundle.empty()) previous = index;
    if (index == cut.state.index) checkpoint.bundle = each.bundle;
  }
  ASSIGN_OR_RETURN(checkpoint.bundle, remote_->Export(cut.state, cut.header, checkpoint.bundle));
  RETURN_IF_ERROR(journal::etcd::RecordCheckpoint(term, cut.state.index, checkpoint));
  if (history_bytes == UINT64_MAX) return absl::OkStatus();
  return journal::etcd::TrimTo(term, history_bytes == 0 ? cut.state.index : previous);
}

absl::Status ImagePublisher::Update(const replay::Cut& cut, BundleList& list) {
  // The writer has deleted what a follower lists beyond this many, unless it keeps more.
  constexpr size_t kMostListed = 1000;
  list.work_since += cut.work - std::exchange(counted_work_, cut.work);
  ASSIGN_OR_RETURN(const Meta meta, remote_->Look(0));
  for (const auto& [index, checkpoint] : meta.checkpoints) {
    const bool newest = list.urls.empty() || index > list.urls.rbegin()->first;
    if (checkpoint.bundle.empty() || !newest) continue;
    list.urls[index] = checkpoint.bundle;
    list.work_since = 0;
  }
  while (list.urls.size() > kMostListed && !cut.as_writer) list.urls.erase(list.urls.begin());
  return list.Write(disk_, directory_);
}

// The bundle that the journal starts from stays in any case.
absl::Status ImagePublisher::DeleteOldBundles(BundleList& list) const {
  if (list.urls.size() <= keep_bundles_) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Meta meta, remote_->Look(UINT64_MAX));
  const auto kept = std::prev(list.urls.end(), static_cast<ptrdiff_t>(keep_bundles_));
  for (auto at = list.urls.begin(); at != kept;) {
    const bool needed = at->first == meta.start.index;
    if (!needed) RETURN_IF_ERROR(remote_->DeleteBundle(at->second));
    at = needed ? std::next(at) : list.urls.erase(at);
  }
  return list.Write(disk_, directory_);
}

absl::Status ImagePublisher::DeleteOldImages() const {
  ASSIGN_OR_RETURN(const std::vector<uint64_t> images, replay::ListImages(disk_, directory_));
  for (size_t i = 0; i + 2 < images.size(); ++i) {
    RETURN_IF_ERROR(journal::Remove(disk_, replay::ImagePath(directory_, images[i])));
  }
  return absl::OkStatus();
}

}  // namespace epochal::etcd
