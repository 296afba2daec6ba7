// Finding what a damaged store can still vouch for. Nothing here writes to it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "replay/directory/layout.h"
#include "replay/recovery/replayer.h"

namespace epochal::replay {

// Indexes whose states can be had: one that an image or the empty store gives, and those that the
// journal leads on to without a gap.
struct Stretch {
  uint64_t first = 0;
  uint64_t last = 0;

  bool operator==(const Stretch&) const = default;
};

struct Diagnosis {
  journal::Listing journal;          // As far as it could be made out.
  Remote* remote = nullptr;          // Where the journal is instead, if it is not in files.
  std::vector<absl::Status> damage;  // With what could not be read.
  absl::Status too_new;              // Where a newer release's work begins, if it does.
  std::vector<Stretch> savable;      // Ascending. One may start where the one before ends.
  uint64_t reached = 0;              // The highest index that anything says the store had.

  // The first file that could not be read, and so may hold more than `savable` says.
  absl::Status Unreadable() const;
};

absl::StatusOr<Diagnosis> Diagnose(const Disk& disk, const std::string& directory,
                                   const Progress& progress = {}, Remote* remote = nullptr);

// Writes the state at a savable index as a store with a new id, and no history before it.
absl::Status Salvage(const Diagnosis& diagnosis, uint64_t index, const std::string& new_directory,
                     const Progress& progress = {});

}  // namespace epochal::replay
