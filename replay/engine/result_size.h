#pragma once

#include <cstddef>

#include "epochal/results.h"

namespace epochal::replay {

// About how much memory a result holds. A short operation can have a result as large as a view.
size_t SizeOf(const Result& result);

}  // namespace epochal::replay
