#pragma once

#include <memory>
#include <optional>
#include <string>

#include <absl/status/statusor.h>

#include "journal/io/file_system.h"

namespace epochal::journal {

class File;

// Who may use a store's files.
struct Access {
  uid_t owner = 0;
  std::optional<gid_t> group{};  // Without one, a file keeps the group that it was created with.
  bool group_reads = false;
};

// A file system as one store sees it: how paths are resolved, and whom new files belong to. Copies
// are cheap, and any thread may use them.
class Disk {
 public:
  // Resolves paths as the process does, and leaves new files private to the process's user.
  // NOLINTNEXTLINE(google-explicit-constructor): a FileSystem will do wherever a Disk is wanted.
  Disk(FileSystem& fs = FileSystem::Posix()) : fs_(&fs) {}

  // Opens `directory`. The result resolves that path, and every path that starts with it, through
  // the open directory. So it stays on the same files if the directory is moved or replaced, or if
  // the process changes its working directory.
  absl::StatusOr<Disk> PinnedTo(const std::string& directory) const;

  // The result gives this access to the files and directories that it creates.
  Disk Granting(Access access) const;

  FileSystem& fs() const { return *fs_; }
  const std::optional<Access>& access() const { return access_; }
  Place Locate(const std::string& path) const;

 private:
  FileSystem* fs_;
  std::shared_ptr<const File> pinned_;
  std::optional<Access> access_;
};

}  // namespace epochal::journal
