// Whole files that a user names. "-" is stdin or stdout.
#pragma once

#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "tools/output.h"

namespace epochal::cli {

// Fails for a path at which an output would damage a store.
absl::Status CheckNotOfAStore(const std::string& path);

bool IsDirectory(const std::string& path);

absl::StatusOr<std::string> ReadWholeFile(const std::string& path);

// Replaces an existing file only once the new one is complete.
absl::Status WriteWholeFile(const std::string& path, std::string_view bytes, Output& out);

}  // namespace epochal::cli
