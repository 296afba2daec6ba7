// Making a new store.
#pragma once

#include <string>

#include <absl/status/statusor.h>

#include "journal/io/file.h"
#include "replay/directory/layout.h"
#include "state/state.h"

namespace epochal::replay {

absl::Status CheckLevel(int level);

// Returns 64 bits from the system's source of secure randomness.
uint64_t RandomWord();

// Returns the identity of a new store, with a random id.
journal::Identity NewIdentity(int level);

// Fails with kExists if the directory holds anything but the remains of an attempt to create a
// store that was cut short.
absl::Status CheckVacant(const Disk& disk, const std::string& directory);

// Lays out a store with a new id, at the index and level of `state`. The directory must be vacant,
// and no other process may write to it.
absl::Status LayOutStore(const Disk& disk, const std::string& directory, const state::State& state);

// Creates and locks the directory, which must be missing or vacant, and calls LayOutStore.
absl::Status CreateStore(const Disk& disk, const std::string& directory, const state::State& state);

}  // namespace epochal::replay
