#pragma once

#include <functional>
#include <vector>

#include "replay/archive/v10/v10.h"

namespace epochal::archive {

// Neighbouring files of one container, in the order of their offsets, that take one request.
using Run = std::vector<size_t>;

// Covers the `wanted` files that are not empty and are `missing`. A run bridges only files that are
// missing too.
std::vector<Run> PlanFetch(const Layout& layout, std::vector<size_t> wanted,
                           const std::function<bool(size_t)>& missing, const FetchOptions& options);

}  // namespace epochal::archive
