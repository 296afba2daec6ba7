#include "journal/io/file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include <fmt/core.h>

#include "base/errors.h"

namespace epochal::journal {
namespace {

template <typename Call>
int64_t Uninterrupted(const Call& call) {
  int64_t result = call();
  while (result == -EINTR) result = call();
  return result;
}

absl::Status StatusOf(int64_t result, std::string_view action, std::string_view path) {
  return result >= 0 ? absl::OkStatus() : IoError(action, path, static_cast<int>(-result));
}

absl::StatusOr<Attributes> StatAt(FileSystem& fs, const Place& place, std::string_view path) {
  Attributes attributes;
  RETURN_IF_ERROR(
      StatusOf(Uninterrupted([&] { return fs.Stat(place, attributes); }), "examine", path));
  return attributes;
}

// Where the process may not give a new file away, the file stays private and the work goes on.
absl::Status GrantIfAllowed(const Disk& disk, const File& created) {
  if (!disk.access()) return absl::OkStatus();
  const absl::Status granted = created.Grant(*disk.access());
  return ReasonOf(granted) == Reason::kDenied ? absl::OkStatus() : granted;
}

}  // namespace

void Buffer::Resize(size_t size) {
  if (size > capacity_) {
    const size_t capacity = RoundUp(size + size / 2, kBlockBytes);
    auto* memory = static_cast<char*>(operator new (capacity, std::align_val_t{kBlockBytes}));
    std::copy_n(data(), size_, memory);
    memory_.reset(memory);
    capacity_ = capacity;
  }
  size_ = size;
}

absl::StatusOr<File> File::OpenWith(const Disk& disk, const std::string& path, int flags) {
  File file;
  file.fs_ = &disk.fs();
  file.flags_ = flags;
  file.path_ = path;
  const int64_t fd = Uninterrupted([&] { return disk.fs().Open(disk.Locate(path), flags); });
  if (fd == -EINVAL && (flags & O_DIRECT) != 0) return OpenWith(disk, path, flags & ~O_DIRECT);
  RETURN_IF_ERROR(StatusOf(fd, "open", path));
  file.fd_ = static_cast<int>(fd);
  return file;
}

absl::StatusOr<File> File::Open(const Disk& disk, const std::string& path, Mode mode) {
  if (mode == Mode::kRead) return OpenWith(disk, path, O_RDONLY);
  if (mode == Mode::kReadUncached) return OpenWith(disk, path, O_RDONLY | O_DIRECT);
  if (mode == Mode::kWrite) return OpenWith(disk, path, O_RDWR);
  if (mode == Mode::kDirectory) return OpenWith(disk, path, O_RDONLY | O_DIRECTORY);
  // After a crash in the middle of a rename, the name may be a second link to a file in use.
  if (mode == Mode::kReplace) RETURN_IF_ERROR(Remove(disk, path));
  ASSIGN_OR_RETURN(File file, OpenWith(disk, path, O_RDWR | O_CREAT | O_EXCL));
  RETURN_IF_ERROR(GrantIfAllowed(disk, file));
  return file;
}

File& File::operator=(File&& other) noexcept {
  std::swap(fs_, other.fs_);
  std::swap(fd_, other.fd_);
  std::swap(flags_, other.flags_);
  std::swap(path_, other.path_);
  return *this;
}

File::~File() {
  if (is_open()) fs_->Close(fd_);
}

absl::StatusOr<size_t> File::Read(uint64_t offset, std::span<char> into) const {
  size_t done = 0;
  while (done < into.size()) {
    const int64_t read =
        Uninterrupted([&] { return fs_->Read(fd_, offset + done, into.subspan(done)); });
    RETURN_IF_ERROR(StatusOf(read, "read", path_));
    if (read == 0) break;
    done += read;
    if ((flags_ & O_DIRECT) != 0 && done % kBlockBytes != 0) {
      // Either the file ends here, or the read was cut short and can resume only at a block.
      ASSIGN_OR_RETURN(const uint64_t size, Size());
      if (offset + done >= size) break;
      done -= done % kBlockBytes;
    }
  }
  return done;
}

absl::Status File::Write(uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const int64_t written = Uninterrupted([&] { return fs_->Write(fd_, offset, bytes); });
    RETURN_IF_ERROR(StatusOf(written == 0 ? -ENOSPC : written, "write", path_));
    offset += written;
    bytes.remove_prefix(written);
  }
  return absl::OkStatus();
}

absl::StatusOr<Attributes> File::Stat() const { return StatAt(*fs_, {fd_, ""}, path_); }

absl::StatusOr<uint64_t> File::Size() const {
  ASSIGN_OR_RETURN(const Attributes attributes, Stat());
  return attributes.size;
}

absl::StatusOr<FileId> File::Id() const {
  ASSIGN_OR_RETURN(const Attributes attributes, Stat());
  return attributes.id;
}

absl::Status File::Grant(const Access& access) const {
  const auto change = [this](std::string_view what, const auto& call) {
    const int64_t result = Uninterrupted(call);
    // Some file systems have no owners or modes, and a container may not know the ids.
    return StatusOf(result == -EINVAL || result == -ENOTSUP ? -EPERM : result, what, path_);
  };
  ASSIGN_OR_RETURN(const Attributes now, Stat());
  const gid_t group = access.group.value_or(now.group);
  if (now.owner != access.owner || now.group != group) {
    RETURN_IF_ERROR(change("set the owner and group of",
                           [&] { return fs_->SetOwner(fd_, access.owner, group); }));
  }
  // Files that are made in a set-group-ID directory get its group.
  const mode_t to_read = S_ISDIR(now.mode) ? S_ISGID | S_IRGRP | S_IXGRP : S_IRGRP;
  const mode_t mode = access.group_reads ? now.mode | to_read : now.mode & ~S_IRWXG;
  if (mode == now.mode) return absl::OkStatus();
  return change("set the permissions of", [&] { return fs_->SetMode(fd_, mode & ALLPERMS); });
}

absl::StatusOr<bool> File::TryLock() const {
  const int64_t result = Uninterrupted([&] { return fs_->Lock(fd_); });
  if (result == -EWOULDBLOCK) return false;
  RETURN_IF_ERROR(StatusOf(result, "lock", path_));
  return true;
}

void File::Unlock() const {
  if (is_open()) fs_->Unlock(fd_);
}

absl::Status File::Truncate(uint64_t size) const {
  return StatusOf(Uninterrupted([&] { return fs_->Truncate(fd_, size); }), "truncate", path_);
}

absl::Status File::Allocate(uint64_t offset, uint64_t size) const {
  return StatusOf(Uninterrupted([&] { return fs_->Allocate(fd_, offset, size); }), "write", path_);
}

absl::StatusOr<std::shared_ptr<const char>> File::Map(size_t size) const {
  const char* address = nullptr;
  RETURN_IF_ERROR(StatusOf(fs_->Map(fd_, size, address), "map", path_));
  return std::shared_ptr<const char>(address,
                                     [fs = fs_, size](const char* at) { fs->Unmap(at, size); });
}

absl::Status File::Sync() const {
  if ((flags_ & O_DIRECTORY) != 0) {
    return StatusOf(Uninterrupted([&] { return fs_->SyncDirectory(fd_); }), "sync", path_);
  }
  const int64_t result = Uninterrupted([&] { return fs_->Sync(fd_); });
  // A read-only medium has nothing to sync, and may say so.
  const bool read_only =
      (flags_ & O_ACCMODE) == O_RDONLY && (result == -EROFS || result == -EINVAL);
  return read_only ? absl::OkStatus() : StatusOf(result, "sync", path_);
}

absl::Status MakeDirectory(const Disk& disk, const std::string& path) {
  const int64_t result = Uninterrupted([&] { return disk.fs().MakeDirectory(disk.Locate(path)); });
  if (result == -EEXIST) return absl::OkStatus();
  RETURN_IF_ERROR(StatusOf(result, "create", path));
  if (!disk.access()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const File created, File::Open(disk, path, File::Mode::kDirectory));
  return GrantIfAllowed(disk, created);
}

absl::Status Remove(const Disk& disk, const std::string& path) {
  const int64_t result = Uninterrupted([&] { return disk.fs().Remove(disk.Locate(path)); });
  return result == -ENOENT ? absl::OkStatus() : StatusOf(result, "remove", path);
}

void RemoveIfPossible(const Disk& disk, const std::string& path) noexcept try {
  Remove(disk, path).IgnoreError();
} catch (const std::bad_alloc&) {
  // The file stays, as after any other failure.
}

absl::Status MakeDirectories(const Disk& disk, const std::string& path) {
  absl::Status made = MakeDirectory(disk, path);
  const size_t slash = path.rfind('/');
  if (absl::IsNotFound(made) && slash != std::string::npos && slash > 0) {
    const std::string parent = path.substr(0, slash);
    RETURN_IF_ERROR(MakeDirectories(disk, parent));
    RETURN_IF_ERROR(SyncDirectory(disk, parent + "/.."));
    made = MakeDirectory(disk, path);
  }
  return made;
}

absl::StatusOr<std::string> ReadFile(const Disk& disk, const std::string& path) {
  ASSIGN_OR_RETURN(const File file, File::Open(disk, path, File::Mode::kRead));
  ASSIGN_OR_RETURN(const uint64_t size, file.Size());
  std::string bytes(size, '\0');
  ASSIGN_OR_RETURN(const size_t read, file.Read(0, bytes));
  bytes.resize(read);
  return bytes;
}

absl::Status ReplaceFile(const Disk& disk, const std::string& path, std::string_view bytes) {
  const std::string scratch = path + std::string(kScratchSuffix);
  ASSIGN_OR_RETURN(const File file, File::Open(disk, scratch, File::Mode::kReplace));
  absl::Status written = file.Write(0, bytes);
  if (written.ok()) written = Install(disk, file, path);
  if (!written.ok()) RemoveIfPossible(disk, scratch);
  return written;
}

absl::Status SyncDirectory(const Disk& disk, const std::string& path) {
  ASSIGN_OR_RETURN(const File directory, File::Open(disk, path, File::Mode::kDirectory));
  return directory.Sync();
}

absl::StatusOr<Attributes> Stat(const Disk& disk, const std::string& path) {
  return StatAt(disk.fs(), disk.Locate(path), path);
}

absl::StatusOr<uint64_t> FileSize(const Disk& disk, const std::string& path) {
  ASSIGN_OR_RETURN(const Attributes attributes, Stat(disk, path));
  return attributes.size;
}

absl::Status CheckInPlace(const Disk& disk, const std::string& path, FileId id) {
  const absl::StatusOr<Attributes> found = Stat(disk, path);
  if (!absl::IsNotFound(found.status())) RETURN_IF_ERROR(found.status());
  if (found.ok() && found->id == id) return absl::OkStatus();
  return MakeError(Reason::kStopped, fmt::format("{} was {} while it was in use", path,
                                                 found.ok() ? "replaced" : "deleted or moved"));
}

absl::StatusOr<std::vector<std::string>> ListDirectory(const Disk& disk, const std::string& path) {
  std::vector<std::string> names;
  RETURN_IF_ERROR(StatusOf(Uninterrupted([&] { return disk.fs().List(disk.Locate(path), names); }),
                           "list", path));
  std::sort(names.begin(), names.end());
  return names;
}

absl::Status Install(const Disk& disk, const File& scratch, const std::string& path) {
  RETURN_IF_ERROR(scratch.Sync());
  return Rename(disk, scratch.path(), path);
}

absl::Status Rename(const Disk& disk, const std::string& from, const std::string& to) {
  RETURN_IF_ERROR(
      StatusOf(Uninterrupted([&] { return disk.fs().Rename(disk.Locate(from), disk.Locate(to)); }),
               "create", to));
  const size_t slash = to.rfind('/');
  return SyncDirectory(disk,
                       slash == std::string::npos ? "." : to.substr(0, std::max<size_t>(slash, 1)));
}

absl::Status IoError(std::string_view action, std::string_view path, int error) {
  const Reason reason = ReasonForErrno(error);
  const std::string_view advice = reason == Reason::kDiskFull || reason == Reason::kFileSizeLimit
                                      ? "; make room and try again"
                                  : error == EMFILE ? "; raise the limit on open files"
                                                    : "";
  const std::string message = fmt::format("cannot {} {}: {}{}", action, path,
                                          std::generic_category().message(error), advice);
  const bool missing = error == ENOENT || error == ENOTDIR;
  return missing ? absl::NotFoundError(message) : MakeError(reason, message);
}

absl::Status Damaged(std::string_view path, uint64_t offset, std::string_view what) {
  return absl::DataLossError(fmt::format("{} is damaged at offset {}: {}", path, offset, what));
}

absl::Status TooNew(std::string_view path, std::string_view what) {
  return absl::UnimplementedError(
      fmt::format("{} is too new for this release: {}. Open it with a newer one", path, what));
}

}  // namespace epochal::journal
