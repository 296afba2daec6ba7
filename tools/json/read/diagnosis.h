// Explains why a line is not an operation, in terms of how its file was made.
#pragma once

#include <string_view>

#include <absl/status/status.h>

namespace epochal::json {

inline constexpr int kMaxDepth = 64;

// Returns the error for a line that could not be read: a cause that the line as a whole shows, such
// as another encoding or a trailing comma, or else `fault`.
absl::Status Diagnose(std::string_view line, const absl::Status& fault);

}  // namespace epochal::json
