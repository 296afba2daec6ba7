#pragma once

#include <string_view>

#include "epochal/range_reader.h"

namespace epochal::archive {

absl::Status MakeFault(Fault fault, std::string_view message);

// Fails with Fault::kChanged if `pin` is set and `seen` is a different version.
absl::Status CheckVersion(std::string_view name, const std::optional<Version>& pin,
                          const Version& seen);
absl::Status Changed(std::string_view name);

}  // namespace epochal::archive
