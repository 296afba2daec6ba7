#pragma once

#include "replay/archive/cache.h"

namespace epochal::archive {

// Fills the cache in one request, unless it holds every file already.
absl::Status DownloadWhole(RangeReader& source, Cache& cache);

}  // namespace epochal::archive
