// What an image or a bundle says of the state that it holds.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "journal/format.h"
#include "state/state.h"

namespace epochal::replay {

struct ImageHeader {
  static constexpr std::string_view kKey = "header";

  // From a stored value: a checksum and the body. `path` is for messages.
  static absl::StatusOr<ImageHeader> Parse(std::string_view value, const std::string& path);

  std::string Body() const;

  journal::StoreId store{};
  journal::Position position{};
  int level = 0;
  uint64_t state_hash = 0;
};

// For a state whose journal stands at `position`. Takes a pass over all keys, and may throw
// Damage.
ImageHeader HeaderOf(const state::State& state, journal::StoreId store, journal::Position position);

// Damage behind a good checksum has no better offset than the file's start.
absl::Status InFile(const std::string& path, const absl::Status& status);

}  // namespace epochal::replay
