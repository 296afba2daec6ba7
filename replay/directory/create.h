// Making a new store.
#pragma once

#include <string>

#include <absl/status/statusor.h>

#include "journal/io/file.h"
#include "replay/directory/layout.h"
#include "state/state.h"

namespace epochal::replay {

absl::Status CheckLevel(int level);

// From the system's source of secure randomness.
uint64_t RandomWord();

// With a random id.
journal::Identity NewIdentity(int level);

// Fails with kExists if the directory holds anything but the remains of an attempt to create a
// store that was cut short.
absl::Status CheckVacant(const Disk& disk, const std::string& directory);

// Lays out a store with a new id, at the index and level of `state`. The directory is vacant, and
// nobody else can write to it.
absl::Status LayOutStore(const Disk& disk, const std::string& directory, const state::State& state);

// Makes a directory that is missing or vacant into such a store.
absl::Status CreateStore(const Disk& disk, const std::string& directory, const state::State& state);

}  // namespace epochal::replay
