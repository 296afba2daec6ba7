// The local files that hold parts of one V10 object: NAME.header with its bitmap and
// NAME.container.N as Druid has them, and NAME.version and NAME.lock beside them.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "journal/io/directory_lock.h"
#include "replay/archive/v10/v10.h"

namespace epochal::archive {

// Where the cache of an object is, under a directory for all caches.
struct CachePlace {
  static CachePlace Under(const std::string& root, const RangeReader& source);

  std::string directory;
  std::string name;
};

// The cache of one object. Invariant, also on disk after a crash: if a file's bit is set and its
// container exists at full size, the container holds the file's bytes. Not thread-safe.
class Cache {
 public:
  // Locks the cache, and loads its contents if they are sound.
  static absl::StatusOr<Cache> Open(const journal::Disk& disk, const std::string& directory,
                                    const std::string& name);

  bool loaded() const { return header_file_.is_open(); }

  // Deletes everything in the cache.
  absl::Status Clear();
  // Clears the cache and stores `header` in it, with no file marked as cached.
  absl::Status Reset(std::string_view header, Layout layout, const Version& version);

  // The methods below require loaded().
  const Layout& layout() const { return layout_; }
  const Version& version() const { return version_; }
  bool Has(size_t file) const { return (bitmap_[file / 8] >> (file % 8) & 1) != 0; }

  bool HasAll() const;

  // Creates the container if needed. Each writer gets its own descriptor, because on a shared one
  // it could miss a failed sync.
  absl::StatusOr<journal::File> OpenContainer(uint32_t container);

  // Marks the files as cached. Their bytes must have been synced.
  absl::Status Mark(std::span<const size_t> files);

  // Maps the file's bytes, which are valid only once the file is marked.
  absl::StatusOr<View> ViewOf(size_t file);

  absl::Status Evict(uint32_t container);

 private:
  struct Slot {
    bool exists = false;
    std::shared_ptr<const char> mapping;
  };

  absl::Status Load();
  absl::Status Adopt(std::string_view bitmap);
  absl::Status Unmark(uint32_t container);
  std::string ContainerPath(uint32_t container) const;

  journal::Disk disk_;  // Pinned to the directory.
  std::string directory_;
  std::string stem_;  // DIRECTORY/NAME, the prefix of every path in the cache.
  journal::DirectoryLock lock_;
  journal::File header_file_;
  Layout layout_;
  Version version_;
  std::string bitmap_;
  std::vector<Slot> slots_;
};

}  // namespace epochal::archive
