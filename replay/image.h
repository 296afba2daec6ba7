// An image is one state in a sealed LMDB file. It is never modified, so readers need no lock.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <absl/status/statusor.h>

#include "journal/format.h"
#include "replay/image_header.h"
#include "replay/layout.h"
#include "state/state.h"

namespace epochal::replay {

// Writes images/<index>.image durably, and returns its size. A failure leaves no trace, unless
// that of a complete image.
absl::StatusOr<uint64_t> WriteImage(FileSystem& fs, const std::string& directory,
                                    const state::State& state, const ImageHeader& header);

class Image {
 public:
  // Verifies the whole file before LMDB parses any of it.
  static absl::StatusOr<Image> Open(FileSystem& fs, const std::string& path);

  // The same for a store's image, which must also be what its name says.
  static absl::StatusOr<Image> Open(FileSystem& fs, const std::string& directory, uint64_t index);

  // Maps the keys rather than reading them. The state keeps the file open while it needs it.
  absl::StatusOr<state::State> Load() const;

  // kDamaged if the image was written by another store.
  absl::Status CheckBelongsTo(journal::StoreId store) const;

  const std::string& path() const { return path_; }
  uint64_t bytes() const { return bytes_; }
  const ImageHeader& header() const { return header_; }

 private:
  struct Database;

  absl::Status ReadHeader();

  std::shared_ptr<Database> database_;
  std::string path_;
  uint64_t bytes_ = 0;
  ImageHeader header_;
};

}  // namespace epochal::replay
