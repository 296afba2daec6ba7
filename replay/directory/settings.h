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

// A member is absent unless it was chosen explicitly. See Options for their meanings.
struct Settings {
  static Settings Defaults();

  // Returns the settings for which `options` differs from the default.
  static Settings ChosenIn(const Options& options);

  // Returns these settings, with the absent ones taken from `weaker`.
  Settings Over(const Settings& weaker) const;

  // Set and Texts use the names and notation of the settings file and of `epochal settings`, such
  // as "history" and "2GiB".
  absl::Status Set(const std::string& name, const std::string& value);
  std::vector<std::pair<std::string, std::string>> Texts() const;

  absl::Status Check() const;

  bool operator==(const Settings&) const = default;

  std::optional<uint64_t> history_bytes{};
  std::optional<std::chrono::seconds> history_age{};
  std::optional<ReadableBy> readable_by{};
  std::optional<uint64_t> memory_bytes{};  // 0 stands for the default, and is never recorded.
  std::optional<uint64_t> keep_bundles{};  // See etcd::ReplicaOptions.
};

std::string SettingsPath(const std::string& directory);

// A store without the file has no settings.
absl::StatusOr<Settings> ReadSettings(const journal::Disk& disk, const std::string& directory);
absl::Status WriteSettings(const journal::Disk& disk, const std::string& directory,
                           const Settings& settings);

}  // namespace epochal::replay
