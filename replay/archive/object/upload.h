#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "epochal/segment_file.h"

namespace epochal::archive {

// Puts the pieces at a path or a URL as one object, which appears whole or not at all.
absl::Status Upload(const std::string& url, const std::vector<std::string_view>& pieces,
                    const WriteOptions& options);

}  // namespace epochal::archive
