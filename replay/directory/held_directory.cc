#include "replay/directory/held_directory.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "base/errors.h"
#include "replay/directory/layout.h"

namespace epochal::replay {
namespace {

using journal::Attributes;
using journal::File;

std::array<std::string, 3> FoldersOf(const std::string& directory) {
  return {journal::LogFolder(directory), ImageFolder(directory), directory};
}

// Only root can give files away. The store's owner is that of its files, since a service may have
// its store in a directory of root's that it may write to.
absl::StatusOr<journal::Access> AccessTo(const Disk& disk, const std::string& directory,
                                         bool group_reads) {
  ASSIGN_OR_RETURN(const Attributes top, journal::Stat(disk, directory));
  journal::Access access{.owner = geteuid(), .group_reads = group_reads};
  if (access.owner == 0) {
    absl::StatusOr<Attributes> model = journal::Stat(disk, journal::MarkPath(directory));
    if (absl::IsNotFound(model.status())) model = journal::Stat(disk, EtcdSettingsPath(directory));
    if (absl::IsNotFound(model.status())) model = top;
    RETURN_IF_ERROR(model.status());
    access.owner = model->owner;
    access.group = model->group;
  }
  if (group_reads) access.group = top.group;
  return access;
}

// A file of another user's is left alone: it may be a link that points out of the store.
absl::Status GrantIfOwned(const Disk& disk, const std::string& path, bool folder) {
  const absl::StatusOr<Attributes> named = journal::Stat(disk, path);
  if (absl::IsNotFound(named.status())) return absl::OkStatus();
  RETURN_IF_ERROR(named.status());
  const auto owned = [&](const Attributes& found) {
    return found.owner == disk.access()->owner && (folder || S_ISREG(found.mode));
  };
  if (!owned(*named)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const File file,
                   File::Open(disk, path, folder ? File::Mode::kDirectory : File::Mode::kRead));
  ASSIGN_OR_RETURN(const Attributes opened, file.Stat());
  journal::Access access = *disk.access();
  // The directory's group is the one that may be let in later, so a private folder keeps its own.
  if (folder && !access.group_reads) access.group.reset();
  return owned(opened) ? file.Grant(access) : absl::OkStatus();
}

}  // namespace

absl::StatusOr<HeldDirectory> HeldDirectory::Take(const Disk& disk, const std::string& path,
                                                  const Settings& chosen) {
  RETURN_IF_ERROR(chosen.Check());
  const absl::StatusOr<Disk> pinned = disk.PinnedTo(path);
  if (absl::IsNotFound(pinned.status())) return NotAStore(path);
  RETURN_IF_ERROR(pinned.status());
  HeldDirectory held;
  ASSIGN_OR_RETURN(journal::Access access, AccessTo(*pinned, path, /*group_reads=*/false));
  ASSIGN_OR_RETURN(held.lock_, journal::DirectoryLock::Take(pinned->Granting(access), path));
  ASSIGN_OR_RETURN(held.recorded_, ReadSettings(*pinned, path));
  held.chosen_ = chosen;
  held.settings_ = chosen.Over(held.recorded_);
  if (held.settings_.memory_bytes == 0) held.settings_.memory_bytes.reset();
  ASSIGN_OR_RETURN(access,
                   AccessTo(*pinned, path, held.settings_.readable_by == ReadableBy::kGroup));
  held.disk_ = pinned->Granting(access);
  return held;
}

absl::StatusOr<HeldDirectory> HeldDirectory::Make(const Disk& disk, const std::string& path,
                                                  const Settings& chosen) {
  RETURN_IF_ERROR(chosen.Check());
  RETURN_IF_ERROR(journal::MakeDirectories(disk, path));
  return Take(disk, path, chosen);
}

absl::Status HeldDirectory::Adopt() {
  lock_.KeepFile();
  RemoveLeftovers();
  // Older releases create private files, so a group-readable store is granted again on every open.
  absl::Status status;
  if (chosen_.readable_by || disk_.access()->group_reads) status = GrantAll();
  // A choice that could not be carried out is not recorded.
  Settings done = settings_;
  if (!status.ok()) done.readable_by = recorded_.readable_by;
  if (done != recorded_) status.Update(WriteSettings(disk_, path(), done));
  return status;
}

// Ignores failures, because a leftover that stays does no harm.
void HeldDirectory::RemoveLeftovers() const {
  for (const std::string& folder : FoldersOf(path())) {
    for (const std::string& name :
         journal::ListDirectory(disk_, folder).value_or(std::vector<std::string>())) {
      const std::string entry = fmt::format("{}/{}", folder, name);
      const bool stale_socket = entry == SocketPath(path()) &&
                                S_ISSOCK(journal::Stat(disk_, entry).value_or(Attributes()).mode);
      if (stale_socket || name.ends_with(journal::kScratchSuffix))
        journal::Remove(disk_, entry).IgnoreError();
      if (entry != RestoreStagingPath(path())) continue;
      const absl::StatusOr<File> top = File::Open(disk_, path(), File::Mode::kDirectory);
      std::error_code ignored;
      if (top.ok()) std::filesystem::remove_all(RestoreStagingPath(top->DirectPath()), ignored);
    }
  }
}

absl::Status HeldDirectory::GrantAll() const {
  for (const std::string& folder : FoldersOf(path())) {
    const auto names = journal::ListDirectory(disk_, folder);
    if (absl::IsNotFound(names.status())) continue;
    RETURN_IF_ERROR(names.status());
    for (const std::string& name : *names) {
      RETURN_IF_ERROR(GrantIfOwned(disk_, fmt::format("{}/{}", folder, name), /*folder=*/false));
    }
    RETURN_IF_ERROR(GrantIfOwned(disk_, folder, /*folder=*/true));
  }
  return absl::OkStatus();
}

}  // namespace epochal::replay
