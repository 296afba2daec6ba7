#include "journal/file.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include <fmt/core.h>

#include "journal/status_macros.h"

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

absl::StatusOr<File> File::OpenWith(FileSystem& fs, const std::string& path, int flags) {
  const int64_t fd = Uninterrupted([&] { return fs.Open(path, flags); });
  if (fd == -EINVAL && (flags & O_DIRECT) != 0) return OpenWith(fs, path, flags & ~O_DIRECT);
  RETURN_IF_ERROR(StatusOf(fd, "open", path));
  File file;
  file.fs_ = &fs;
  file.fd_ = static_cast<int>(fd);
  file.flags_ = flags;
  file.path_ = path;
  return file;
}

absl::StatusOr<File> File::Open(FileSystem& fs, const std::string& path, Mode mode) {
  if (mode == Mode::kRead) return OpenWith(fs, path, O_RDONLY);
  if (mode == Mode::kReadUncached) return OpenWith(fs, path, O_RDONLY | O_DIRECT);
  if (mode == Mode::kWrite) return OpenWith(fs, path, O_RDWR);
  // After a crash in the middle of a rename, the name may be a second link to a file in use.
  RETURN_IF_ERROR(Remove(fs, path));
  return OpenWith(fs, path, O_RDWR | O_CREAT | O_EXCL);
}

absl::StatusOr<File> File::Lock(FileSystem& fs, const std::string& directory) {
  ASSIGN_OR_RETURN(File file, TryLock(fs, directory));
  if (file.is_open()) return file;
  return absl::UnavailableError(
      fmt::format("another writer holds {}; stop it, or wait until it has finished", directory));
}

absl::StatusOr<File> File::TryLock(FileSystem& fs, const std::string& directory) {
  ASSIGN_OR_RETURN(File file, OpenWith(fs, directory, O_RDONLY | O_DIRECTORY));
  const int64_t result = Uninterrupted([&] { return fs.Lock(file.fd_); });
  if (result == -EWOULDBLOCK) return File();
  RETURN_IF_ERROR(StatusOf(result, "lock", directory));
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

absl::StatusOr<uint64_t> File::Size() const {
  const int64_t size = Uninterrupted([&] { return fs_->Size(fd_); });
  RETURN_IF_ERROR(StatusOf(size, "examine", path_));
  return size;
}

absl::Status File::Truncate(uint64_t size) const {
  return StatusOf(Uninterrupted([&] { return fs_->Truncate(fd_, size); }), "truncate", path_);
}

absl::StatusOr<std::shared_ptr<const char>> File::Map(size_t size) const {
  const char* address = nullptr;
  RETURN_IF_ERROR(StatusOf(fs_->Map(fd_, size, address), "map", path_));
  return std::shared_ptr<const char>(address,
                                     [fs = fs_, size](const char* at) { fs->Unmap(at, size); });
}

absl::Status File::Sync() const {
  const int64_t result = Uninterrupted([&] { return fs_->Sync(fd_); });
  // A read-only medium has nothing to sync, and may say so.
  const bool read_only =
      (flags_ & O_ACCMODE) == O_RDONLY && (result == -EROFS || result == -EINVAL);
  return read_only ? absl::OkStatus() : StatusOf(result, "sync", path_);
}

absl::Status MakeDirectory(FileSystem& fs, const std::string& path) {
  const int64_t result = Uninterrupted([&] { return fs.MakeDirectory(path); });
  return result == -EEXIST ? absl::OkStatus() : StatusOf(result, "create", path);
}

absl::Status Remove(FileSystem& fs, const std::string& path) {
  const int64_t result = Uninterrupted([&] { return fs.Remove(path); });
  return result == -ENOENT ? absl::OkStatus() : StatusOf(result, "remove", path);
}

absl::Status MakeDirectories(FileSystem& fs, const std::string& path) {
  absl::Status made = MakeDirectory(fs, path);
  const size_t slash = path.rfind('/');
  if (absl::IsNotFound(made) && slash != std::string::npos && slash > 0) {
    const std::string parent = path.substr(0, slash);
    RETURN_IF_ERROR(MakeDirectories(fs, parent));
    RETURN_IF_ERROR(SyncDirectory(fs, parent + "/.."));
    made = MakeDirectory(fs, path);
  }
  return made;
}

absl::StatusOr<std::string> ReadFile(FileSystem& fs, const std::string& path) {
  ASSIGN_OR_RETURN(const File file, File::Open(fs, path, File::Mode::kRead));
  ASSIGN_OR_RETURN(const uint64_t size, file.Size());
  std::string bytes(size, '\0');
  RETURN_IF_ERROR(file.Read(0, bytes).status());
  return bytes;
}

absl::Status ReplaceFile(FileSystem& fs, const std::string& path, std::string_view bytes) {
  ASSIGN_OR_RETURN(const File file, File::Open(fs, path + ".scratch", File::Mode::kReplace));
  RETURN_IF_ERROR(file.Write(0, bytes));
  return Publish(fs, file, path);
}

absl::Status SyncDirectory(FileSystem& fs, const std::string& path) {
  ASSIGN_OR_RETURN(const File directory, File::OpenWith(fs, path, O_RDONLY | O_DIRECTORY));
  return StatusOf(Uninterrupted([&] { return fs.SyncDirectory(directory.fd_); }), "sync", path);
}

absl::StatusOr<uint64_t> FileSize(FileSystem& fs, const std::string& path) {
  ASSIGN_OR_RETURN(const File file, File::Open(fs, path, File::Mode::kRead));
  return file.Size();
}

absl::StatusOr<std::vector<std::string>> ListDirectory(FileSystem& fs, const std::string& path) {
  std::vector<std::string> names;
  RETURN_IF_ERROR(StatusOf(Uninterrupted([&] { return fs.List(path, names); }), "list", path));
  std::sort(names.begin(), names.end());
  return names;
}

absl::Status Publish(FileSystem& fs, const File& scratch, const std::string& path) {
  RETURN_IF_ERROR(scratch.Sync());
  return Rename(fs, scratch.path(), path);
}

absl::Status Rename(FileSystem& fs, const std::string& from, const std::string& to) {
  RETURN_IF_ERROR(StatusOf(Uninterrupted([&] { return fs.Rename(from, to); }), "create", to));
  const size_t slash = to.rfind('/');
  return SyncDirectory(fs,
                       slash == std::string::npos ? "." : to.substr(0, std::max<size_t>(slash, 1)));
}

absl::Status IoError(std::string_view action, std::string_view path, int error) {
  const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  const std::string message =
      fmt::format("cannot {} {}: {}{}", action, path, std::generic_category().message(error),
                  full ? "; make room and try again" : "");
  const bool missing = error == ENOENT || error == ENOTDIR;
  return missing ? absl::NotFoundError(message) : absl::UnavailableError(message);
}

absl::Status Damaged(std::string_view path, uint64_t offset, std::string_view what) {
  return absl::DataLossError(fmt::format("{} is damaged at offset {}: {}", path, offset, what));
}

absl::Status TooNew(std::string_view path, std::string_view what) {
  return absl::UnimplementedError(
      fmt::format("{} is too new for this release: {}. Open it with a newer one", path, what));
}

}  // namespace epochal::journal
