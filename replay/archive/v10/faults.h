#pragma once

#include <string_view>

#include "epochal/range_reader.h"

namespace epochal::archive {

absl::Status MakeFault(Fault fault, std::string_view message);

// Fault::kChanged, unless `seen` is the version that is pinned or none is.
absl::Status CheckVersion(std::string_view name, const std::optional<Version>& pin,
                          const Version& seen);
absl::Status Changed(std::string_view name);

}  // namespace epochal::archive
