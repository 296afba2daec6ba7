#pragma once

#include "replay/archive/v10/cache.h"

namespace epochal::archive {

// Downloads the whole object into the cache in one request, for a source without ranges.
absl::Status DownloadWhole(RangeReader& source, Cache& cache);

}  // namespace epochal::archive
