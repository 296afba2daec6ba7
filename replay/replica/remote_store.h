// A replica's access to its journal in etcd, and to the bundles in its archive.
#pragma once

#include <memory>
#include <string>

#include "journal/etcd/listing.h"
#include "replay/image/header.h"
#include "replay/recovery/remote.h"
#include "replay/replica/settings.h"

namespace epochal::etcd {

using journal::etcd::Meta;

class RemoteStore : public replay::Remote {
 public:
  // Returns null if the directory is not a replica. Does not contact etcd.
  static absl::StatusOr<std::unique_ptr<RemoteStore>> Open(const std::string& directory,
                                                           const ReplicaOptions& options = {},
                                                           const journal::Disk& disk = {});

  RemoteStore(Recorded recorded, const ReplicaOptions& options);

  // From now on, a bundle in a local archive is copied into this replica's directory before it is
  // mapped. Call it before other threads use this object.
  void CopyBundlesTo(const journal::Disk& disk, const std::string& directory);

  const Settings& settings() const { return recorded_.settings; }
  const std::shared_ptr<journal::etcd::Keyspace>& keys() const { return keys_; }

  // Fails with kDamaged unless the prefix holds the store that was recorded.
  absl::StatusOr<Meta> Look(uint64_t checkpoints_from) const;

  absl::StatusOr<std::shared_ptr<const journal::Journal>> List() override;
  absl::StatusOr<replay::PlacedState> LoadBundle(
      uint64_t latest, std::shared_ptr<replay::SlabMemory> memory) override;

  // Writes a bundle into the archive, reads all of it back, and returns its URL. `published` is the
  // URL already recorded for this index, if any. That bundle may be the only copy, so it is
  // replaced only if it is lost or damaged.
  absl::StatusOr<std::string> Export(const state::State& state, const replay::ImageHeader& header,
                                     const std::string& published = "") const;

  absl::Status DeleteBundle(const std::string& url) const;

 private:
  absl::StatusOr<replay::PlacedState> Load(
      const std::string& url, journal::Position position, uint64_t state_hash,
      std::shared_ptr<replay::SlabMemory> memory = nullptr) const;

  const Recorded recorded_;
  const archive::SourceOptions archive_options_;
  const std::shared_ptr<journal::etcd::Keyspace> keys_;
  std::function<absl::StatusOr<journal::File>()> own_file_;
};

}  // namespace epochal::etcd
