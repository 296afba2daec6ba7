#include "journal/io/directory_lock.h"

#include <unistd.h>

#include <fmt/core.h>

#include "base/errors.h"

namespace epochal::journal {
namespace {

absl::Status LockOrRefuse(const File& file, const std::string& directory) {
  ASSIGN_OR_RETURN(const bool locked, file.TryLock());
  if (locked) return absl::OkStatus();
  return MakeError(
      Reason::kLocked,
      fmt::format("another writer holds {}; stop it, or wait until it has finished", directory));
}

}  // namespace

absl::StatusOr<DirectoryLock> DirectoryLock::Take(const Disk& disk, const std::string& directory) {
  DirectoryLock lock;
  lock.disk_ = disk;
  lock.process_ = getpid();
  ASSIGN_OR_RETURN(lock.directory_, File::Open(disk, directory, File::Mode::kDirectory));
  RETURN_IF_ERROR(LockOrRefuse(lock.directory_, directory));
  RETURN_IF_ERROR(lock.LockFile(fmt::format("{}/{}", directory, kFileName)));
  return lock;
}

absl::Status DirectoryLock::LockFile(const std::string& path) {
  absl::StatusOr<File> file = File::Open(disk_, path, File::Mode::kWrite);
  const bool create = absl::IsNotFound(file.status());
  if (create) file = File::Open(disk_, path, File::Mode::kCreate);
  RETURN_IF_ERROR(file.status());
  RETURN_IF_ERROR(LockOrRefuse(*file, directory()));
  file_ = *std::move(file);
  removes_file_ = create;
  ASSIGN_OR_RETURN(file_id_, file_.Id());
  // The last holder, on another machine, may have removed the file between its opening and now.
  return CheckInPlace();
}

DirectoryLock& DirectoryLock::operator=(DirectoryLock&& other) noexcept {
  std::swap(disk_, other.disk_);
  std::swap(directory_, other.directory_);
  std::swap(file_, other.file_);
  std::swap(file_id_, other.file_id_);
  std::swap(removes_file_, other.removes_file_);
  std::swap(process_, other.process_);
  return *this;
}

// Closing would not be enough: the locks last as long as any forked child has the descriptors.
DirectoryLock::~DirectoryLock() {
  if (process_ != getpid()) return;
  if (removes_file_) RemoveIfPossible(disk_, file_.path());
  file_.Unlock();
  directory_.Unlock();
}

}  // namespace epochal::journal
