#pragma once

#include <map>
#include <memory>

#include "base/mutex.h"
#include "replay/checkpoint/image_policy.h"
#include "replay/directory/settings.h"
#include "replay/replica/bundle_list.h"
#include "replay/replica/remote_store.h"

namespace epochal::etcd {

// The image policy of a replica. A follower compares its images' hashes with the writer's. The
// writer records each hash in etcd, exports a bundle, and trims the journal. Both delete their old
// images.
class ImagePublisher : public replay::ImagePolicy {
 public:
  ImagePublisher(journal::Disk disk, std::string directory, std::unique_ptr<RemoteStore> remote,
                 const replay::Settings& settings)
      : disk_(std::move(disk)),
        directory_(std::move(directory)),
        remote_(std::move(remote)),
        history_bytes_(*settings.history_bytes),
        keep_bundles_(*settings.keep_bundles) {}

  RemoteStore& remote() const { return *remote_; }
  replay::Remote* remote_journal() const override { return remote_.get(); }

  // Remembers this replica's hash at an index, until the writer's is known.
  void Note(uint64_t index, uint64_t state_hash);

  // Compares the writer's hashes with those given to Note. Fails with kDamaged if any differ.
  absl::Status Compare(const Meta& meta);

  // The lowest checkpoint index whose hash a replica at `index` still needs from etcd.
  uint64_t FirstWanted(uint64_t index);

  // Sets the term under which checkpoints are written to etcd. Call it before a writer's first cut.
  void Lead(std::shared_ptr<journal::etcd::Term> term);

  absl::Status Saved(replay::Cut cut) override;

 private:
  absl::Status Publish(const journal::etcd::Term& term, const replay::Cut& cut) const;

  // Brings the list up to date with etcd's checkpoints and with this cut.
  absl::Status Update(const replay::Cut& cut, BundleList& list);
  absl::Status DeleteOldBundles(BundleList& list) const;
  absl::Status DeleteOldImages() const;

  const journal::Disk disk_;
  const std::string directory_;
  const std::unique_ptr<RemoteStore> remote_;
  const uint64_t history_bytes_;
  const uint64_t keep_bundles_;
  uint64_t counted_work_ = 0;  // Cut::work, as far as the list has it. For Saved alone.

  Mutex mutex_;                                                       // Never held during I/O.
  std::map<uint64_t, uint64_t> unconfirmed_ ABSL_GUARDED_BY(mutex_);  // Own hashes, by index.
  std::shared_ptr<journal::etcd::Term> term_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace epochal::etcd
