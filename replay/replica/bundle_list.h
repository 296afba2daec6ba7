#pragma once

#include <cstdint>
#include <map>
#include <string>

#include <absl/status/statusor.h>

#include "journal/io/disk.h"

namespace epochal::etcd {

// What a replica remembers of its archive, in a file of its directory. etcd forgets a bundle once
// the journal is trimmed past it, and not every archive can be listed.
struct BundleList {
  static std::string PathIn(const std::string& directory) { return directory + "/bundles"; }

  // Without the file, it is empty.
  static absl::StatusOr<BundleList> Read(const journal::Disk& disk, const std::string& directory);
  absl::Status Write(const journal::Disk& disk, const std::string& directory) const;

  std::map<uint64_t, std::string> urls;  // By index.
  uint64_t work_since = 0;               // Since the newest of them. See state::Apply.
};

}  // namespace epochal::etcd
