// The one seam between a store and the disk. Tests override it to fail or cut power at any step.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace epochal::journal {

// Each method is one POSIX call and returns its result, or minus its errno. It may be interrupted
// or transfer only some of the bytes: journal/file.h deals with that, and is what the rest of the
// code uses. All methods may be called from several threads.
class FileSystem {
 public:
  static FileSystem& Posix();

  virtual ~FileSystem() = default;

  virtual int64_t Open(const std::string& path, int flags);
  virtual void Close(int fd);
  virtual int64_t Read(int fd, uint64_t offset, std::span<char> into);
  virtual int64_t Write(int fd, uint64_t offset, std::string_view bytes);
  virtual int64_t Size(int fd);
  virtual int64_t Truncate(int fd, uint64_t size);
  virtual int64_t Sync(int fd);           // A file's bytes and size.
  virtual int64_t SyncDirectory(int fd);  // A directory's entries.
  virtual int64_t Lock(int fd);           // Exclusive, until the close. Does not wait.

  // Shared and read-only. It shows later writes, and outlives the descriptor and the name.
  virtual int64_t Map(int fd, size_t size, const char*& address);
  virtual void Unmap(const char* address, size_t size);

  virtual int64_t MakeDirectory(const std::string& path);
  virtual int64_t List(const std::string& path, std::vector<std::string>& names);
  virtual int64_t Rename(const std::string& from, const std::string& to);
  virtual int64_t Remove(const std::string& path);  // A file or an empty directory.
};

}  // namespace epochal::journal
