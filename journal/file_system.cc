#include "journal/file_system.h"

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

// A store is private to its owner.
constexpr mode_t kFileMode = 0600;
constexpr mode_t kDirectoryMode = 0700;

int64_t OrErrno(int64_t result) { return result < 0 ? -errno : result; }

}  // namespace

FileSystem& FileSystem::Posix() {
  static auto* const posix = new FileSystem;
  return *posix;
}

int64_t FileSystem::Open(const std::string& path, int flags) {
  // O_NONBLOCK, or a pipe in a file's place would hang the open. Files ignore it.
  const int fd = open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, kFileMode);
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

int64_t FileSystem::Size(int fd) {
  struct stat info {};
  return fstat(fd, &info) < 0 ? -errno : info.st_size;
}

int64_t FileSystem::Truncate(int fd, uint64_t size) {
  return OrErrno(ftruncate(fd, static_cast<off_t>(size)));
}

int64_t FileSystem::Sync(int fd) { return OrErrno(fdatasync(fd)); }

int64_t FileSystem::SyncDirectory(int fd) { return OrErrno(fsync(fd)); }

int64_t FileSystem::Lock(int fd) { return OrErrno(flock(fd, LOCK_EX | LOCK_NB)); }

int64_t FileSystem::Map(int fd, size_t size, const char*& address) {
  void* mapped = mmap(nullptr, size, PROT_READ, MAP_SHARED, fd, 0);
  address = static_cast<const char*>(mapped);
  return mapped == MAP_FAILED ? -errno : 0;
}

void FileSystem::Unmap(const char* address, size_t size) {
  munmap(const_cast<char*>(address), size);
}

int64_t FileSystem::MakeDirectory(const std::string& path) {
  return OrErrno(mkdir(path.c_str(), kDirectoryMode));
}

int64_t FileSystem::List(const std::string& path, std::vector<std::string>& names) {
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(opendir(path.c_str()), closedir);
  if (directory == nullptr) return -errno;
  names.clear();
  while (true) {
    errno = 0;
    const dirent* entry = readdir(directory.get());
    if (entry == nullptr) return -errno;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
}

int64_t FileSystem::Rename(const std::string& from, const std::string& to) {
  return OrErrno(rename(from.c_str(), to.c_str()));
}

int64_t FileSystem::Remove(const std::string& path) { return OrErrno(remove(path.c_str())); }

}  // namespace epochal::journal
