// The file in a replica's directory that says where its journal is.
#pragma once

#include <string>

#include "epochal/replica.h"
#include "journal/format.h"
#include "journal/io/disk.h"

namespace epochal::etcd {

struct Recorded {
  Settings settings;
  std::string store;  // Its id, so that another store under the same prefix is not taken for it.
};

std::string IdText(journal::StoreId id);

// Refuses what is malformed or holds a secret, and makes paths absolute.
absl::StatusOr<Settings> Checked(Settings settings);

// `path` is the file's.
absl::Status WriteSettings(const journal::Disk& disk, const std::string& path,
                           const Recorded& recorded);

// Nothing if there is no such file. People may have edited it.
absl::StatusOr<std::optional<Recorded>> ReadSettings(const journal::Disk& disk,
                                                     const std::string& path);

}  // namespace epochal::etcd
