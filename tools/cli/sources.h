// What a path on the command line holds, and the state in it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <absl/status/statusor.h>

#include "replay/loaded.h"

namespace epochal::cli {

struct Source {
  enum class Kind { kStore, kImage, kJson };

  Kind kind = Kind::kStore;  // Also of a path that does not exist.
  std::string path;          // For a pipe, that of a copy which lasts as long as the process.
};

// "-" is stdin.
absl::StatusOr<Source> Identify(const std::string& path);

struct Moment {
  std::optional<uint64_t> at{};
  bool from_start = false;
};

// These show progress, and warn of any damage that they worked round.
absl::StatusOr<replay::Loaded> Load(const Source& source, Moment moment = {});
absl::StatusOr<replay::Loaded> Load(const std::string& path, Moment moment = {});

}  // namespace epochal::cli
