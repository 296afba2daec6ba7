#include "journal/io/file_system.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>

namespace epochal::journal {
namespace {

constexpr mode_t kFileMode = 0600;
constexpr mode_t kDirectoryMode = 0700;

int64_t OrErrno(int64_t result) { return result < 0 ? -errno : result; }

}  // namespace

FileSystem& FileSystem::Posix() {
  static auto* const posix = new FileSystem;
  return *posix;
}

int64_t FileSystem::Open(const Place& place, int flags) {
  // Without O_NONBLOCK, a FIFO at this path would hang the open. Regular files ignore the flag.
  const int fd = openat(place.at, place.path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, kFileMode);
  if (fd < 0 || fd > STDERR_FILENO) return OrErrno(fd);
  // The process has closed a standard stream. What it prints there must not land in the store.
  const int64_t moved = OrErrno(fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  close(fd);
  return moved;
}

void FileSystem::Close(int fd) { close(fd); }

int64_t FileSystem::Read(int fd, uint64_t offset, std::span<char> into) {
  return OrErrno(pread(fd, into.data(), into.size(), static_cast<off_t>(offset)));
}

int64_t FileSystem::Write(int fd, uint64_t offset, std::string_view bytes) {
  return OrErrno(pwrite(fd, bytes.data(), bytes.size(), static_cast<off_t>(offset)));
}

int64_t FileSystem::Allocate(int fd, uint64_t offset, uint64_t size) {
  return -posix_fallocate(fd, static_cast<off_t>(offset), static_cast<off_t>(size));
}

void FileSystem::StartWriteback(int fd, uint64_t offset, uint64_t size) {
  sync_file_range(fd, static_cast<off_t>(offset), static_cast<off_t>(size), SYNC_FILE_RANGE_WRITE);
}

void FileSystem::Advise(int fd, uint64_t offset, uint64_t size, int advice) {
  posix_fadvise(fd, static_cast<off_t>(offset), static_cast<off_t>(size), advice);
}

int64_t FileSystem::Truncate(int fd, uint64_t size) {
  return OrErrno(ftruncate(fd, static_cast<off_t>(size)));
}

int64_t FileSystem::Sync(int fd) { return OrErrno(fdatasync(fd)); }

int64_t FileSystem::SyncDirectory(int fd) { return OrErrno(fsync(fd)); }

int64_t FileSystem::Lock(int fd) { return OrErrno(flock(fd, LOCK_EX | LOCK_NB)); }

void FileSystem::Unlock(int fd) { flock(fd, LOCK_UN); }

int64_t FileSystem::SetOwner(int fd, uid_t owner, gid_t group) {
  return OrErrno(fchown(fd, owner, group));
}

int64_t FileSystem::SetMode(int fd, mode_t mode) { return OrErrno(fchmod(fd, mode)); }

std::string FileSystem::PathOf(int fd) { return "/proc/self/fd/" + std::to_string(fd); }

int64_t FileSystem::Map(int fd, size_t size, const char*& address) {
  void* mapped = mmap(nullptr, size, PROT_READ, MAP_SHARED, fd, 0);
  address = static_cast<const char*>(mapped);
  return mapped == MAP_FAILED ? -errno : 0;
}

void FileSystem::Unmap(const char* address, size_t size) {
  munmap(const_cast<char*>(address), size);
}

int64_t FileSystem::Stat(const Place& place, Attributes& attributes) {
  struct stat info {};
  const int flags = place.at == AT_FDCWD ? 0 : AT_EMPTY_PATH;
  if (fstatat(place.at, place.path.c_str(), &info, flags) < 0) return -errno;
  attributes = {.id = {info.st_dev, info.st_ino},
                .size = static_cast<uint64_t>(info.st_size),
                .owner = info.st_uid,
                .group = info.st_gid,
                .mode = info.st_mode,
                .modified = info.st_mtime};
  return 0;
}

int64_t FileSystem::MakeDirectory(const Place& place) {
  return OrErrno(mkdirat(place.at, place.path.c_str(), kDirectoryMode));
}

int64_t FileSystem::List(const Place& place, std::vector<std::string>& names) {
  const int fd = openat(place.at, place.path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (fd < 0) return -errno;
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(fdopendir(fd), closedir);
  if (directory == nullptr) {
    const int error = errno;
    close(fd);
    return -error;
  }
  names.clear();
  while (true) {
    errno = 0;
    const dirent* entry = readdir(directory.get());
    if (entry == nullptr) return -errno;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
}

int64_t FileSystem::Rename(const Place& from, const Place& to) {
  return OrErrno(renameat(from.at, from.path.c_str(), to.at, to.path.c_str()));
}

int64_t FileSystem::Remove(const Place& place) {
  return OrErrno(unlinkat(place.at, place.path.c_str(), 0));
}

}  // namespace epochal::journal
