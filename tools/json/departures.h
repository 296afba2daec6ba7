#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

namespace epochal::json {

// Where one JSON object departs from an earlier one, as a line for each place. A member that has
// been added is no departure: in a dump, the hash shows an added table, view or segment.
absl::StatusOr<std::vector<std::string>> Departures(std::string_view expected,
                                                    std::string_view actual);

}  // namespace epochal::json
