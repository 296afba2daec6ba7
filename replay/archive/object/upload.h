#pragma once

#include <string>

#include "epochal/segment_file.h"
#include "journal/http/body.h"

namespace epochal::archive {

// Puts the bytes at a path or a URL as one object, which appears whole or not at all. It passes on
// what the body throws.
absl::Status Upload(const std::string& url, const http::Body& body, const WriteOptions& options);

// Succeeds if there is no such object, too.
absl::Status DeleteObject(const std::string& url, const SourceOptions& options);

}  // namespace epochal::archive
