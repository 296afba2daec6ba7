// Files and directories on a FileSystem.
//
// Every error names its path. The code is kNotFound if the path does not exist, kDataLoss for
// damage, kUnimplemented for the work of a newer release, and otherwise kUnavailable.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "journal/file_system.h"

namespace epochal::journal {

// The unit of the journal's layout, and of reads past the cache.
inline constexpr size_t kBlockBytes = 4096;

constexpr uint64_t RoundUp(uint64_t bytes, uint64_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

// Memory that is aligned to a block.
class Buffer {
 public:
  // Keeps the bytes that it held.
  void Resize(size_t size);

  char* data() const { return memory_.get(); }
  size_t size() const { return size_; }
  std::string_view view() const { return {data(), size_}; }

 private:
  struct Free {
    void operator()(char* memory) const { operator delete (memory, std::align_val_t{kBlockBytes}); }
  };
  std::unique_ptr<char, Free> memory_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

// An open file. Its methods may be called from several threads.
class File {
 public:
  enum class Mode {
    kRead,
    kReadUncached,  // Reads the disk itself, in whole blocks, if the file system can.
    kWrite,
    kReplace,  // A new, empty file. One of the same name is unlinked, never overwritten.
  };

  static absl::StatusOr<File> Open(FileSystem& fs, const std::string& path, Mode mode);

  // Takes the writer's lock on a directory, for as long as the result lives.
  static absl::StatusOr<File> Lock(FileSystem& fs, const std::string& directory);

  // The same, but the result is not open if another holds the lock.
  static absl::StatusOr<File> TryLock(FileSystem& fs, const std::string& directory);

  File() = default;
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept;
  ~File();

  bool is_open() const { return fd_ >= 0; }
  const std::string& path() const { return path_; }

  // Returns how much was read: all of `into`, unless the file ends first.
  absl::StatusOr<size_t> Read(uint64_t offset, std::span<char> into) const;
  absl::Status Write(uint64_t offset, std::string_view bytes) const;
  absl::StatusOr<uint64_t> Size() const;
  absl::Status Truncate(uint64_t size) const;

  // The first `size` bytes, which must not be none. See FileSystem::Map.
  absl::StatusOr<std::shared_ptr<const char>> Map(size_t size) const;

  // After a failure, what was written since the last sync may stay readable and never reach the
  // disk, and a second sync will not say so. Write it again or give it up.
  absl::Status Sync() const;

 private:
  friend absl::Status SyncDirectory(FileSystem& fs, const std::string& path);

  static absl::StatusOr<File> OpenWith(FileSystem& fs, const std::string& path, int flags);

  FileSystem* fs_ = nullptr;
  int fd_ = -1;
  int flags_ = 0;
  std::string path_;
};

// Each succeeds if its work is done already. None is durable before a SyncDirectory.
absl::Status MakeDirectory(FileSystem& fs, const std::string& path);
absl::Status Remove(FileSystem& fs, const std::string& path);

// With its parents, which are durable.
absl::Status MakeDirectories(FileSystem& fs, const std::string& path);

// For small files. The new one is there whole or not at all, and durable.
absl::StatusOr<std::string> ReadFile(FileSystem& fs, const std::string& path);
absl::Status ReplaceFile(FileSystem& fs, const std::string& path, std::string_view bytes);

absl::Status SyncDirectory(FileSystem& fs, const std::string& path);
absl::StatusOr<uint64_t> FileSize(FileSystem& fs, const std::string& path);
absl::StatusOr<std::vector<std::string>> ListDirectory(FileSystem& fs, const std::string& path);

// Gives the scratch file its final name, durably: after a crash it is there whole or not at all.
absl::Status Publish(FileSystem& fs, const File& scratch, const std::string& path);

// The last step of that, for a file or a directory that is synced already.
absl::Status Rename(FileSystem& fs, const std::string& from, const std::string& to);

absl::Status IoError(std::string_view action, std::string_view path, int error);
absl::Status Damaged(std::string_view path, uint64_t offset, std::string_view what);
absl::Status TooNew(std::string_view path, std::string_view what);

}  // namespace epochal::journal
