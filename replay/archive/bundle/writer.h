#pragma once

#include <string>

#include "epochal/bundle.h"
#include "replay/image/header.h"
#include "state/state.h"

namespace epochal::archive {

// Streams the pages from where they are, and copies only the rest.
absl::StatusOr<BundleInfo> WriteBundle(const state::State& state, const replay::ImageHeader& header,
                                       const std::string& url, const SourceOptions& options);

}  // namespace epochal::archive
