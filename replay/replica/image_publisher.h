// What becomes of a replica's images: their hashes are held against the writer's, or as the writer
// published with a bundle, and what they make unnecessary is deleted.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "replay/replica/remote_store.h"

namespace epochal::etcd {

// Any thread may call.
class Keeper {
 public:
  Keeper(journal::Disk disk, std::string directory, std::shared_ptr<Site> site,
         uint64_t history_bytes)
      : disk_(std::move(disk)),
        directory_(std::move(directory)),
        site_(std::move(site)),
        history_bytes_(history_bytes) {}

  // This replica's hash at an index.
  void Note(uint64_t index, uint64_t state_hash);

  // Takes in the writer's hashes. Fails with kDamaged if any disagrees with one that was noted.
  absl::Status Compare(const Meta& meta);

  // The first checkpoint that is still of interest to one who has reached `index`.
  uint64_t FirstWanted(uint64_t index);

  void Lead(std::shared_ptr<journal::etcd::Term> term);

  // Deletes old images, and publishes one that is the writer's own.
  absl::Status AfterImage(const replay::Snapshot& snapshot, const replay::ImageHeader& header);

 private:
  absl::Status Announce(const journal::etcd::Term& term, const state::State& state,
                        const replay::ImageHeader& header) const;
  absl::Status DeleteOldImages() const;

  const journal::Disk disk_;
  const std::string directory_;
  const std::shared_ptr<Site> site_;
  const uint64_t history_bytes_;
  std::mutex mutex_;
  std::map<uint64_t, uint64_t> unconfirmed_;  // Own hashes, by index.
  std::shared_ptr<journal::etcd::Term> term_;
};

}  // namespace epochal::etcd
