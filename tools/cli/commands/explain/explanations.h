// The two forms of `epochal explain`. Each replays all the history that is kept.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <absl/status/status.h>

#include "tools/output.h"

namespace epochal::cli {

absl::Status ExplainPartition(const std::string& directory, const std::string& mv,
                              const std::string& partition, bool as_json, Output& out);

absl::Status ExplainKey(const std::string& directory, const std::string& table,
                        const std::string& key, std::optional<uint32_t> partition, bool as_json,
                        Output& out);

}  // namespace epochal::cli
