// Finds which states of a damaged store can be recovered. Nothing here writes to that store.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "replay/directory/layout.h"
#include "replay/recovery/replayer.h"

namespace epochal::replay {

// A range of recoverable indexes. It starts at an image or at the empty store, and extends as far
// as the journal continues without a gap.
struct Stretch {
  uint64_t first = 0;
  uint64_t last = 0;

  bool operator==(const Stretch&) const = default;
};

struct Diagnosis {
  journal::Listing journal;          // The log files, as far as they could be listed.
  Remote* remote = nullptr;          // Null unless the journal is on etcd.
  std::vector<absl::Status> damage;  // Includes the errors of unreadable files.
  absl::Status too_new;              // Not OK if data from a newer release was found.
  std::vector<Stretch> savable;      // Ascending. One may start where the one before ends.
  uint64_t reached = 0;              // The highest index of which any evidence remains.

  // The error for the first unreadable file, which may hold more than `savable` says, or OK.
  absl::Status Unreadable() const;
};

absl::StatusOr<Diagnosis> Diagnose(const Disk& disk, const std::string& directory,
                                   const Progress& progress = {}, Remote* remote = nullptr);

// Writes the state at a savable index as a store with a new id, and no history before it.
absl::Status Salvage(const Diagnosis& diagnosis, uint64_t index, const std::string& new_directory,
                     const Progress& progress = {});

}  // namespace epochal::replay
