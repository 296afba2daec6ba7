// Files and directories on a Disk.
//
// Every error names its path. The code is kNotFound if the path does not exist, kDataLoss for
// damage, kUnimplemented for the work of a newer release, and otherwise kUnavailable with a Reason.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "journal/io/disk.h"

namespace epochal::journal {

// The unit of the journal's layout, and of reads that bypass the page cache.
inline constexpr size_t kBlockBytes = 4096;

constexpr uint64_t RoundUp(uint64_t bytes, uint64_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

// Memory that is aligned to a block.
class Buffer {
 public:
  // Keeps the existing contents, but may move them.
  void Resize(size_t size);

  char* data() const { return memory_.get(); }
  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }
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
    kCreate,   // A new, empty file, with the disk's access. Fails if the name is taken.
    kReplace,  // Like kCreate, but first unlinks any file of that name, never overwriting it.
    kDirectory,
  };

  static absl::StatusOr<File> Open(const Disk& disk, const std::string& path, Mode mode);

  File() = default;
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept;
  ~File();

  bool is_open() const { return fd_ >= 0; }
  const std::string& path() const { return path_; }
  int descriptor() const { return fd_; }  // Of its FileSystem, which need not be the real one.

  // Returns how much was read: all of `into`, unless the file ends first.
  absl::StatusOr<size_t> Read(uint64_t offset, std::span<char> into) const;
  absl::Status Write(uint64_t offset, std::string_view bytes) const;
  absl::StatusOr<uint64_t> Size() const;
  absl::StatusOr<FileId> Id() const;
  absl::StatusOr<Attributes> Stat() const;
  absl::Status Truncate(uint64_t size) const;

  // A hint that a sync of the range will follow. That sync reports any failure.
  void StartWriteback(uint64_t offset, uint64_t size) const {
    fs_->StartWriteback(fd_, offset, size);
  }

  // Hints: that a read of the range will follow, and that reads will not follow each other.
  void StartReading(uint64_t offset, uint64_t size) const {
    fs_->Advise(fd_, offset, size, POSIX_FADV_WILLNEED);
  }
  void ExpectRandomReads() const { fs_->Advise(fd_, 0, 0, POSIX_FADV_RANDOM); }

  // Takes the disk space for a range after the file's end, which then reads as zeros.
  absl::Status Allocate(uint64_t offset, uint64_t size) const;

  // Sets the owner and group, and whether the group may read. On failure, no group gains access.
  absl::Status Grant(const Access& access) const;

  // Returns false if the file is locked already. Other code should use DirectoryLock.
  absl::StatusOr<bool> TryLock() const;
  void Unlock() const;

  // See FileSystem::PathOf.
  std::string DirectPath() const { return fs_->PathOf(fd_); }

  // Maps the first `size` bytes. `size` must not be 0. See FileSystem::Map.
  absl::StatusOr<std::shared_ptr<const char>> Map(size_t size) const;

  // After a failure, what was written since the last sync may stay readable and never reach the
  // disk, and a second sync will not say so. Write it again or give it up.
  absl::Status Sync() const;

 private:
  friend class Disk;

  static absl::StatusOr<File> OpenWith(const Disk& disk, const std::string& path, int flags);

  FileSystem* fs_ = nullptr;
  int fd_ = -1;
  int flags_ = 0;
  std::string path_;
};

// Each succeeds if its work is done already. None is durable before a SyncDirectory.
absl::Status MakeDirectory(const Disk& disk, const std::string& path);
absl::Status Remove(const Disk& disk, const std::string& path);

// Like MakeDirectory, but also creates any missing parents, and makes those durable.
absl::Status MakeDirectories(const Disk& disk, const std::string& path);

// Read or replace a small file whole. The replacement is atomic and durable.
absl::StatusOr<std::string> ReadFile(const Disk& disk, const std::string& path);
absl::Status ReplaceFile(const Disk& disk, const std::string& path, std::string_view bytes);

absl::Status SyncDirectory(const Disk& disk, const std::string& path);
absl::StatusOr<Attributes> Stat(const Disk& disk, const std::string& path);
absl::StatusOr<uint64_t> FileSize(const Disk& disk, const std::string& path);
absl::StatusOr<std::vector<std::string>> ListDirectory(const Disk& disk, const std::string& path);

// For cleaning up, where a file that stays behind does no harm.
void RemoveIfPossible(const Disk& disk, const std::string& path) noexcept;

// Fails with Reason::kStopped if `path` no longer leads to the open file that has this `id`.
absl::Status CheckInPlace(const Disk& disk, const std::string& path, FileId id);

// The end of the name of any file that is still being written.
inline constexpr std::string_view kScratchSuffix = ".scratch";

// Gives the scratch file its final name, durably: after a crash it is there whole or not at all.
// Both must be on the same volume, and each of a store's folders may be a volume of its own.
absl::Status Install(const Disk& disk, const File& scratch, const std::string& path);

// Renames durably. This is Install's last step, for a file or directory that is synced already.
absl::Status Rename(const Disk& disk, const std::string& from, const std::string& to);

absl::Status IoError(std::string_view action, std::string_view path, int error);
absl::Status Damaged(std::string_view path, uint64_t offset, std::string_view what);
absl::Status TooNew(std::string_view path, std::string_view what);

}  // namespace epochal::journal
