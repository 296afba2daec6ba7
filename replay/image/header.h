// What an image or a bundle says of the state that it holds.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "journal/format.h"
#include "replay/runs/run_file.h"
#include "state/state.h"

namespace epochal::replay {

struct ImageHeader {
  static constexpr std::string_view kKey = "header";

  // Parses a stored value, which is a checksum and then the body. `path` is for messages.
  static absl::StatusOr<ImageHeader> Parse(std::string_view value, const std::string& path);

  std::string Body() const;

  journal::StoreId store{};
  journal::Position position{};
  int level = 0;
  uint64_t state_hash = 0;
  RunSizes runs{};  // WriteImage sets them. A bundle has none.
};

// Returns the header of a state whose journal is at `position`. Reads the keys that no run has,
// and may throw Damage.
ImageHeader HeaderOf(const state::State& state, journal::StoreId store, journal::Position position);

// Adds `path` to a kDamaged status, at offset 0: damage under a good checksum has no known offset.
absl::Status InFile(const std::string& path, const absl::Status& status);

}  // namespace epochal::replay
