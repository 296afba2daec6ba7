#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "state/state.h"

namespace epochal::replay {

// The part of a state that a reader is after: everything, unless a name is given.
struct Selection {
  std::optional<std::string> mv{};
  std::optional<std::string> table{};

  bool all() const { return !mv && !table; }
};

// A state to be read, wherever it came from.
struct Loaded {
  using Pages = std::vector<const state::Page*>;

  state::State state;
  std::optional<uint64_t> state_hash{};  // If it is known without reading every key.

  // To be called before keys are read: a bundle's pages come only on demand, and until then read as
  // damaged.
  std::function<absl::Status(const Pages&)> fetch = [](const Pages&) { return absl::OkStatus(); };
};

}  // namespace epochal::replay
