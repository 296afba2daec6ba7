// A golden folder holds stores or bundles, and in dump.json what each of them must dump.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "replay/recovery/remote.h"

namespace epochal::inspect {

// Copies the store's files as they are, even while a writer is active, and returns the copy's
// index. For a store with a `remote` journal, it saves an image instead. The folder must be missing
// or empty, except for what an interrupted call left.
absl::StatusOr<uint64_t> RecordGolden(const std::string& directory, replay::Remote* remote,
                                      const std::string& folder);

// Verifies each store or bundle in the folder, and compares it with dump.json. A store is dumped
// both after a restart and after a replay of all its history. Returns a line for each difference.
absl::StatusOr<std::vector<std::string>> CheckGolden(const std::string& folder);

}  // namespace epochal::inspect
