// An image is one state in a sealed LMDB file. It is never modified, so readers need no lock.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "journal/format.h"
#include "replay/directory/layout.h"
#include "replay/image/header.h"
#include "state/state.h"

namespace epochal::replay {

// A page that a state has mapped from an older file, and its key in the image that was written.
struct MappedPage {
  const state::Page* page;
  std::string key;
};

struct WrittenImage {
  uint64_t bytes = 0;
  std::vector<MappedPage> mapped;
};

// Writes images/<index>.image durably. A failure leaves either nothing or a complete image.
absl::StatusOr<WrittenImage> WriteImage(const Disk& disk, const std::string& directory,
                                        const state::State& state, const ImageHeader& header);

class Image {
 public:
  // Verifies the whole file before LMDB parses any of it.
  static absl::StatusOr<Image> Open(const Disk& disk, const std::string& path);

  // Opens and verifies a store's image, and also checks that it is at the index in its name.
  static absl::StatusOr<Image> Open(const Disk& disk, const std::string& directory, uint64_t index);

  // Maps the keys rather than reading them. The state keeps the file open while it needs it, and
  // gets page memory of its own.
  absl::StatusOr<state::State> Load() const;

  // Remaps a state's pages from this image, to which they were written. `pages` must not be empty.
  absl::StatusOr<state::KeyMap::Replacements> MapAgain(const std::vector<MappedPage>& pages) const;

  // kDamaged if the image was written by another store.
  absl::Status CheckBelongsTo(journal::StoreId store) const;

  const std::string& path() const { return path_; }
  uint64_t bytes() const { return bytes_; }
  const ImageHeader& header() const { return header_; }

 private:
  struct Database;

  absl::Status ReadHeader();
  absl::StatusOr<std::string_view> Get(std::string_view key) const;
  std::shared_ptr<state::PageSource> NewPageSource(std::shared_ptr<state::PageMemory> memory) const;

  std::shared_ptr<Database> database_;
  std::string path_;
  uint64_t bytes_ = 0;
  ImageHeader header_;
};

}  // namespace epochal::replay
