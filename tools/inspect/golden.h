// A golden folder holds stores or bundles, and in dump.json what each of them must dump.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "replay/remote.h"

namespace epochal::inspect {

// Copies the store's files as they are, also beside its writer, and returns the copy's index. Of a
// store with a `remote` journal it keeps an image. The folder must be missing or empty.
absl::StatusOr<uint64_t> RecordGolden(const std::string& directory, replay::Remote* remote,
                                      const std::string& folder);

// Verifies each, and dumps it both as a restart finds it and as a replay of all its history does.
// Returns a line for each difference.
absl::StatusOr<std::vector<std::string>> CheckGolden(const std::string& folder);

// Where one JSON object departs from an earlier one. A member that has been added is no departure:
// in a dump, the hash shows an added entry.
absl::StatusOr<std::vector<std::string>> Departures(std::string_view expected,
                                                    std::string_view actual);

}  // namespace epochal::inspect
