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
#include "replay/runs/run_folder.h"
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

// Writes images/<index>.image durably. A failure leaves either nothing or a complete image. A
// partition that has pieces must have nothing unsaved, and `runs` must be the store's folder and
// have its runs.
absl::StatusOr<WrittenImage> WriteImage(const Disk& disk, const std::string& directory,
                                        RunFolder& runs, const state::State& state,
                                        ImageHeader header);

// Fails with kDamaged, and names every such run, if any of the state's is missing or cut short.
absl::Status CheckRunsArePresent(const state::State& state);

class Image {
 public:
  // Verifies the whole file before LMDB parses any of it.
  static absl::StatusOr<Image> Open(const Disk& disk, const std::string& path);

  // Opens and verifies a store's image, and also checks that it is at the index in its name.
  static absl::StatusOr<Image> Open(const Disk& disk, const std::string& directory, uint64_t index);

  // The state gets page memory of its own. In format 1 it maps the keys, and keeps the file open
  // while it needs them. In format 2 it copies the pages, and opens the runs beside the image
  // without reading them. It loads even if a run is missing: see CheckRunsArePresent.
  absl::StatusOr<state::State> Load(const MemorySettings& memory = {}) const;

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
  absl::StatusOr<RunFiles> OpenRuns() const;
  absl::StatusOr<std::string_view> Get(std::string_view key) const;
  std::shared_ptr<state::PageSource> NewPageSource(std::shared_ptr<state::PageMemory> memory) const;

  std::shared_ptr<Database> database_;
  Disk disk_;
  std::string path_;
  journal::FileId id_;
  uint64_t bytes_ = 0;
  uint64_t format_ = 0;
  ImageHeader header_;
};

}  // namespace epochal::replay
