#pragma once

#include <string>

#include "epochal/bundle.h"
#include "replay/image/header.h"
#include "state/state.h"

namespace epochal::archive {

// Writes `state` as a bundle to a path or a URL. Pages are streamed, and only the rest is copied.
// May throw Damage or ReadFailure.
absl::StatusOr<BundleInfo> WriteBundle(const state::State& state, const replay::ImageHeader& header,
                                       const std::string& url, const SourceOptions& options);

}  // namespace epochal::archive
