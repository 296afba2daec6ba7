// The one seam between a store and the disk. Tests override it to fail or cut power at any step.
#pragma once

#include <fcntl.h>
#include <sys/types.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace epochal::journal {

// A path, and the open directory that it starts from if it is relative.
struct Place {
  int at = AT_FDCWD;
  std::string path;
};

// Tells a file from any other that exists at the same time.
struct FileId {
  uint64_t device = 0;
  uint64_t inode = 0;

  bool operator==(const FileId&) const = default;
};

struct Attributes {
  FileId id{};
  uint64_t size = 0;
  uid_t owner = 0;
  gid_t group = 0;
  mode_t mode = 0;       // The file's type and its permissions.
  int64_t modified = 0;  // Seconds since 1970.
};

// Each method is one POSIX call and returns its result, or minus its errno. It may be interrupted
// or transfer only some of the bytes: journal/io/file.h deals with that, and is what the rest of
// the code uses. All methods may be called from several threads.
class FileSystem {
 public:
  static FileSystem& Posix();

  virtual ~FileSystem() = default;

  virtual int64_t Open(const Place& place, int flags);  // A new file is private to its owner.
  virtual void Close(int fd);
  virtual int64_t Read(int fd, uint64_t offset, std::span<char> into);
  virtual int64_t Write(int fd, uint64_t offset, std::string_view bytes);
  virtual int64_t Truncate(int fd, uint64_t size);
  virtual int64_t Allocate(int fd, uint64_t offset, uint64_t size);
  virtual void StartWriteback(int fd, uint64_t offset, uint64_t size);
  virtual void Advise(int fd, uint64_t offset, uint64_t size, int advice);  // POSIX_FADV_*.
  virtual int64_t Sync(int fd);           // A file's bytes and size.
  virtual int64_t SyncDirectory(int fd);  // A directory's entries.
  virtual int64_t Lock(int fd);           // Exclusive. Does not wait.
  virtual void Unlock(int fd);
  virtual int64_t SetOwner(int fd, uid_t owner, gid_t group);
  virtual int64_t SetMode(int fd, mode_t mode);

  // A path that leads to the open file whatever has become of its name. LMDB opens only paths.
  virtual std::string PathOf(int fd);

  // The mapping is shared and read-only. It shows later writes, and outlives the fd and the name.
  virtual int64_t Map(int fd, size_t size, const char*& address);
  virtual void Unmap(const char* address, size_t size);

  // With an empty path, examines the open file `place.at` itself.
  virtual int64_t Stat(const Place& place, Attributes& attributes);
  virtual int64_t MakeDirectory(const Place& place);
  virtual int64_t List(const Place& place, std::vector<std::string>& names);
  virtual int64_t Rename(const Place& from, const Place& to);
  virtual int64_t Remove(const Place& place);  // Only files, not directories.
};

}  // namespace epochal::journal
