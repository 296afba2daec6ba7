#pragma once

#include "replay/archive/v10/cache.h"

namespace epochal::archive {

// Fills the cache in one request.
absl::Status DownloadWhole(RangeReader& source, Cache& cache);

}  // namespace epochal::archive
