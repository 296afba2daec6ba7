// The file in a replica's directory that says where its journal is.
#pragma once

#include <string>

#include "epochal/replica.h"
#include "journal/format.h"

namespace epochal::etcd {

struct Recorded {
  Settings settings;
  std::string store;  // Its id, so that another store under the same prefix is not taken for it.
};

std::string IdText(journal::StoreId id);

// Refuses what is malformed or holds a secret, and makes paths absolute.
absl::StatusOr<Settings> Checked(Settings settings);

absl::Status WriteSettings(const std::string& directory, const Recorded& recorded);

// Nothing for a directory that has none. People may have edited the file.
absl::StatusOr<std::optional<Recorded>> ReadSettings(const std::string& directory);

}  // namespace epochal::etcd
