#pragma once

#include <functional>
#include <vector>

#include "replay/archive/v10/v10.h"

namespace epochal::archive {

// Neighbouring files of one container, in the order of their offsets, that take one request.
using Run = std::vector<size_t>;

// Plans runs that cover the `wanted` files that are `missing` and not empty. A run bridges a gap
// only if the files in it are missing too.
std::vector<Run> PlanFetch(const Layout& layout, std::vector<size_t> wanted,
                           const std::function<bool(size_t)>& missing, const FetchOptions& options);

}  // namespace epochal::archive
