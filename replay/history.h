// Reading a store's operations without applying them. It works beside a writer.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include <absl/status/status.h>

#include "replay/layout.h"
#include "schema/check.h"

namespace epochal::replay {

using HistoryVisitor = std::function<void(const journal::Record&, const schema::Checked&)>;

// Visits the operations from one index to another, by default all that are kept. Those before any
// damage, or before the work of a newer release, are visited before the error.
absl::Status ReadHistory(FileSystem& fs, const std::string& directory, std::optional<uint64_t> from,
                         std::optional<uint64_t> to, const HistoryVisitor& visit);

}  // namespace epochal::replay
