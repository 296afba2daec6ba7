#pragma once

#include <cstdint>
#include <optional>

#include "journal/io/timers.h"
#include "replay/directory/held_directory.h"
#include "replay/recovery/replayer.h"

namespace epochal::replay {

// What tests and tools may set beyond a host's Options.
struct Environment {
  journal::Disk disk{};
  std::optional<uint64_t> key_seed{};
  journal::Timers* timers = &journal::Timers::Real();  // Must outlive the store.
  Progress progress{};                                 // Of the recovery.

  // Neither is recorded. `overrides` wins over the store's settings, and `defaults` fills their
  // gaps.
  Settings overrides{};
  Settings defaults{};

  Settings SettingsFor(const HeldDirectory& directory) const {
    return overrides.Over(directory.settings()).Over(defaults).Over(Settings::Defaults());
  }
};

}  // namespace epochal::replay
