// The options that are recorded with a store, so that every program that writes to it keeps them.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/status/statusor.h>

#include "epochal/options.h"
#include "journal/io/disk.h"

namespace epochal::replay {

// Each is absent unless somebody has chosen it. Options says what they mean.
struct Settings {
  static Settings Defaults();

  // Those of the options that are not the default.
  static Settings ChosenIn(const Options& options);

  // These settings, and `weaker` wherever they are silent.
  Settings Over(const Settings& weaker) const;

  // By the names and in the notation of the file and of `epochal settings`, such as "history" and
  // "2GiB".
  absl::Status Set(const std::string& name, const std::string& value);
  std::vector<std::pair<std::string, std::string>> Texts() const;

  bool operator==(const Settings&) const = default;

  std::optional<uint64_t> history_bytes{};
  std::optional<std::chrono::seconds> history_age{};
  std::optional<ReadableBy> readable_by{};
};

std::string SettingsPath(const std::string& directory);

// A store without the file has no settings.
absl::StatusOr<Settings> ReadSettings(const journal::Disk& disk, const std::string& directory);
absl::Status WriteSettings(const journal::Disk& disk, const std::string& directory,
                           const Settings& settings);

}  // namespace epochal::replay
