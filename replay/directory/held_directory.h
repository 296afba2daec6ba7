#pragma once

#include <string>

#include <absl/status/statusor.h>

#include "journal/io/directory_lock.h"
#include "replay/directory/settings.h"

namespace epochal::replay {

// A store's directory in the hands of its one writer. Files that are reached through disk() are
// those of the directory that was locked, whatever becomes of its path. New ones belong to the
// store's owner, also when root writes.
class HeldDirectory {
 public:
  // Fails with Reason::kLocked if another holds it. `chosen` wins over the recorded settings.
  // Until Adopt, the directory is left as it was found.
  static absl::StatusOr<HeldDirectory> Take(const journal::Disk& disk, const std::string& path,
                                            const Settings& chosen = {});

  // The same, but first makes the directory if need be, and its parents.
  static absl::StatusOr<HeldDirectory> Make(const journal::Disk& disk, const std::string& path,
                                            const Settings& chosen = {});

  HeldDirectory() = default;

  // For when the directory is known to be a store: removes what killed writers left behind, gives
  // the files their permissions, and records the settings.
  absl::Status Adopt();

  bool held() const { return lock_.held(); }
  absl::Status CheckInPlace() const { return lock_.CheckInPlace(); }

  const journal::Disk& disk() const { return disk_; }
  const std::string& path() const { return lock_.directory(); }
  const Settings& settings() const { return settings_; }  // Without the defaults.

 private:
  void RemoveLeftovers() const;
  absl::Status GrantAll() const;

  journal::DirectoryLock lock_;
  journal::Disk disk_;
  Settings recorded_;
  Settings chosen_;
  Settings settings_;
};

}  // namespace epochal::replay
