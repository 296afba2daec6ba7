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

// A bit that is set, also on the disk after any crash, means that the file's bytes are in its
// container, if that exists at its full size. The caller keeps threads apart.
class Cache {
 public:
  // Takes the lock. What is there is loaded if it is sound.
  static absl::StatusOr<Cache> Open(const journal::Disk& disk, const std::string& directory,
                                    const std::string& name);

  bool loaded() const { return header_file_.is_open(); }

  // Deletes whatever it held.
  absl::Status Clear();
  // The same, and then it holds this header and no file.
  absl::Status Reset(std::string_view header, Layout layout, const Version& version);

  // The rest is for one that is loaded.
  const Layout& layout() const { return layout_; }
  const Version& version() const { return version_; }
  bool Has(size_t file) const { return (bitmap_[file / 8] >> (file % 8) & 1) != 0; }

  bool HasAll() const;

  // Creates it if need be. Each writer has its own descriptor, or it could miss a failed sync.
  absl::StatusOr<journal::File> OpenContainer(uint32_t container);

  // Their bytes must have been synced.
  absl::Status Mark(std::span<const size_t> files);

  // Where the file is, or will be once it is marked.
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
  std::string stem_;  // The directory and the name.
  journal::DirectoryLock lock_;
  journal::File header_file_;
  Layout layout_;
  Version version_;
  std::string bitmap_;
  std::vector<Slot> slots_;
};

}  // namespace epochal::archive
