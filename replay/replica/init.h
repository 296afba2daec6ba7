#pragma once

#include <string>

#include "epochal/replica.h"
#include "replay/recovery/remote.h"

namespace epochal::etcd {

// A store whose writer has stopped, and its state.
struct Origin {
  std::string directory;
  replay::Remote* remote = nullptr;
  state::State state;
};

// As Init, but the prefix must hold no store, and gets one with the origin's index and state: as a
// bundle in the archive, or without an archive as a copy of all its history.
absl::Status InitFrom(const Origin& origin, const std::string& directory, const Settings& settings,
                      const ReplicaOptions& options);

// Undoes the attachment of a directory that has never been used, so that Init can be run again.
absl::Status Detach(const std::string& directory);

}  // namespace epochal::etcd
