// How commands get at stores.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include <absl/status/statusor.h>

#include "replay/engine.h"

namespace epochal::cli {

// These show progress, and warn of any damage that they worked round.
absl::StatusOr<std::unique_ptr<replay::Engine>> OpenToWrite(
    const std::string& directory, Options options,
    replay::Engine::Mode mode = replay::Engine::Mode::kOpen);
absl::StatusOr<replay::Recovery> RecoverToRead(const std::string& directory, bool from_start,
                                               std::optional<uint64_t> at = {});

// A level from the command line. One beyond an int is still beyond every level.
int LevelOr(std::optional<uint64_t> level, int otherwise);

}  // namespace epochal::cli
