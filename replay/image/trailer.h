// LMDB has no checksums and trusts every byte, so an image ends in a trailer that covers all of it.
#pragma once

#include <cstdint>

#include <absl/status/statusor.h>

#include "journal/io/file.h"

namespace epochal::replay {

// AppendTrailer and VerifyTrailer return the size of the whole file.
absl::StatusOr<uint64_t> AppendTrailer(const journal::File& file);
absl::StatusOr<uint64_t> VerifyTrailer(const journal::File& file);

}  // namespace epochal::replay
