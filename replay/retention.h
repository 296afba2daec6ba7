// Deciding how much history to keep.
#pragma once

#include <cstdint>
#include <string>

#include <absl/status/status.h>

#include "journal/journal.h"
#include "replay/layout.h"

namespace epochal::replay {

// Keeps the two newest images that verify, the journal since the older, and up to `history_bytes`
// of the files before that, from an image on. Deletes the rest, and the damaged images that it
// meets. `newest` is an image known to be sound and durable.
absl::Status TrimHistory(FileSystem& fs, const std::string& directory, journal::Appender& journal,
                         uint64_t newest, uint64_t history_bytes);

}  // namespace epochal::replay
