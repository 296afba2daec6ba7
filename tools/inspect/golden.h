// A golden folder holds stores or bundles, and in dump.json what each of them must dump.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "replay/recovery/remote.h"

namespace epochal::inspect {

// Copies the store's files as they are, also beside its writer, and returns the copy's index. Of a
// store with a `remote` journal it keeps an image. The folder must be missing or empty, but for
// what an interrupted call left.
absl::StatusOr<uint64_t> RecordGolden(const std::string& directory, replay::Remote* remote,
                                      const std::string& folder);

// Verifies each, and dumps it both as a restart finds it and as a replay of all its history does.
// Returns a line for each difference.
absl::StatusOr<std::vector<std::string>> CheckGolden(const std::string& folder);

}  // namespace epochal::inspect
