// Making a new store.
#pragma once

#include <string>

#include <absl/status/statusor.h>

#include "journal/file.h"
#include "replay/layout.h"
#include "state/state.h"

namespace epochal::replay {

absl::Status CheckLevel(int level);

// From the system's source of secure randomness.
uint64_t RandomWord();

// With a random id.
journal::Identity NewIdentity(int level);

// Makes the directory if need be, and its parents, and takes the writer's lock.
absl::StatusOr<journal::File> MakeAndLock(FileSystem& fs, const std::string& directory);

// Fails with kExists if the directory holds anything but the remains of an attempt to create a
// store that was cut short.
absl::Status CheckVacant(FileSystem& fs, const std::string& directory);

// Lays out a store with a new id in a locked, vacant directory, at the index and level of `state`.
absl::Status CreateStore(FileSystem& fs, const std::string& directory, const state::State& state);

}  // namespace epochal::replay
