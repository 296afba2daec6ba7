// LMDB has no checksums and trusts every byte, so an image ends in a trailer that covers all of it.
#pragma once

#include <cstdint>

#include <absl/status/statusor.h>

#include "journal/io/file.h"

namespace epochal::replay {

// Format 2 may keep keys in runs. The release before level 4 must be able to open the other levels.
inline constexpr uint64_t kNewestImageFormat = 2;
constexpr uint64_t ImageFormatOf(int level) { return level >= 4 ? 2 : 1; }

struct Trailer {
  uint64_t file_bytes = 0;
  uint64_t format = 0;
};

// Returns the size of the whole file.
absl::StatusOr<uint64_t> AppendTrailer(const journal::File& file, uint64_t format);
absl::StatusOr<Trailer> VerifyTrailer(const journal::File& file);

}  // namespace epochal::replay
