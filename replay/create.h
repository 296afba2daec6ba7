// Making a new store.
#pragma once

#include <string>

#include <absl/status/statusor.h>

#include "journal/file.h"
#include "replay/layout.h"
#include "state/state.h"

namespace epochal::replay {

// From the system's source of secure randomness.
uint64_t RandomWord();

// Makes the directory if need be, and its parents, and takes the writer's lock.
absl::StatusOr<journal::File> MakeAndLock(FileSystem& fs, const std::string& directory);

// Lays out a store with a new id in a locked directory, at the index and level of `state`. Fails
// with kExists if the directory holds anything but the remains of an attempt that was cut short.
absl::Status CreateStore(FileSystem& fs, const std::string& directory, const state::State& state);

}  // namespace epochal::replay
