// A state as a sorted list of keys and values, which is what an image stores.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include <absl/status/statusor.h>

#include "state/state.h"

namespace epochal::state {

struct ImageValue {
  uint64_t checksum = 0;       // XXH3 of the body.
  std::string_view body;       // An ImageEntry in canonical form, or a page.
  const Page* page = nullptr;  // Set if the body is a page.
};

using ImageSink = std::function<absl::Status(std::string_view key, ImageValue value)>;

// Gives `sink` the values in the order of their keys, and stops at its first error. Leaves out the
// index and the level, which belong to the image's header.
absl::Status SaveState(const State& state, const ImageSink& sink);

// Yields the next value as it is stored, the checksum and then the body, or nothing at the end.
using ImageCursor = std::function<std::optional<std::string_view>()>;

// Rebuilds a state from any bytes, or fails with kDamaged. Pages are neither read nor copied: they
// stay where the cursor showed them, in `source`.
absl::StatusOr<State> LoadState(const ImageCursor& next,
                                const std::shared_ptr<const PageSource>& source);

}  // namespace epochal::state
