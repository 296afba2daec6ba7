#pragma once

#include <cstdint>
#include <optional>

#include "journal/io/timers.h"
#include "replay/directory/held_directory.h"
#include "replay/directory/layout.h"
#include "replay/recovery/replayer.h"
#include "replay/upkeep/upkeep.h"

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

  std::shared_ptr<MemoryBudget> budget = MemoryBudget::OfProcess();
  Upkeep::Settings upkeep{};

  // For the store's writer, whose temporary runs go beside its images.
  MemorySettings MemoryFor(const HeldDirectory& directory) const {
    const std::string images = ImageFolder(directory.path());
    return {budget, *SettingsFor(directory).memory_bytes, directory.disk(),
            journal::Stat(directory.disk(), images).ok() ? images : directory.path()};
  }

  Settings SettingsFor(const HeldDirectory& directory) const {
    return overrides.Over(directory.settings()).Over(defaults).Over(Settings::Defaults());
  }
};

}  // namespace epochal::replay
