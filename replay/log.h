#pragma once

#include <string_view>

#include "epochal/options.h"

namespace epochal::replay {

// Logs through the host's logger, or if it has none, to stderr. Never throws.
void Log(const Logger& logger, Severity severity, std::string_view message) noexcept;

}  // namespace epochal::replay
