// The file in a replica's directory that says where its journal is.
#pragma once

#include <string>

#include "epochal/replica.h"
#include "journal/format.h"
#include "journal/io/disk.h"
#include "replay/directory/settings.h"

namespace epochal::etcd {

struct Recorded {
  Settings settings;
  std::string store;  // The store's id, to detect another store under the same prefix.
};

// What the options choose of a store's own settings.
inline replay::Settings ChosenIn(const ReplicaOptions& options) {
  replay::Settings chosen = replay::Settings::ChosenIn(options.store);
  chosen.keep_bundles = options.keep_bundles;
  return chosen;
}

std::string IdText(journal::StoreId id);

// Refuses settings that are malformed or hold a secret, and makes their paths absolute.
absl::StatusOr<Settings> Checked(Settings settings);

// `path` names the settings file itself, not its directory.
absl::Status WriteSettings(const journal::Disk& disk, const std::string& path,
                           const Recorded& recorded);

// Returns nullopt if the file is missing. Validates the settings, since people may edit them.
absl::StatusOr<std::optional<Recorded>> ReadSettings(const journal::Disk& disk,
                                                     const std::string& path);

}  // namespace epochal::etcd
