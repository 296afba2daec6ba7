#pragma once

#include <memory>
#include <span>

#include <absl/status/statusor.h>

#include "tools/cli/command.h"

namespace epochal::cli {

std::string_view ReleaseNumber();

// Sets the arguments of the command that was named, and returns it. Returns null after it has
// answered --help or --version.
absl::StatusOr<Command*> ParseArguments(std::span<const std::unique_ptr<Command>> commands,
                                        int argc, const char* const* argv, Output& out);

}  // namespace epochal::cli
