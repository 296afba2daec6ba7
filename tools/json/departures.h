#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "tools/json/read/children.h"

namespace epochal::json {

// Where one JSON object departs from an earlier one, as a line for each place. A member that has
// been added is no departure: in a dump, the hash shows an added table, view or segment. It parses
// little at a time, and tells `passed` of each stretch of either text that it has gone through.
absl::StatusOr<std::vector<std::string>> Departures(std::string_view expected,
                                                    std::string_view actual,
                                                    const TextPassed& passed = {});

}  // namespace epochal::json
