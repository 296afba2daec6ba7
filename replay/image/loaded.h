#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "state/state_hash.h"

namespace epochal::replay {

// The part of a state that a reader wants: everything, unless a name is given.
struct Selection {
  std::optional<std::string> mv{};
  std::optional<std::string> table{};

  bool all() const { return !mv && !table; }
  bool HasView(std::string_view name) const { return all() || mv == name; }
  bool HasTable(std::string_view name) const { return all() || table == name; }
};

// A state to be read, wherever it came from.
struct Loaded {
  using Pages = std::vector<const state::Page*>;

  state::State state;
  std::optional<uint64_t> state_hash{};  // Set if it is known without reading every key.

  // Set for a bundle, whose pages are fetched only on demand. Until then they read as damaged.
  std::function<absl::Status(const Pages&)> fetch{};

  uint64_t Hash() const { return state_hash ? *state_hash : state::StateHash(state); }

  // Call this before reading keys.
  absl::Status Fetch(const Pages& pages) const { return fetch ? fetch(pages) : absl::OkStatus(); }
};

}  // namespace epochal::replay
