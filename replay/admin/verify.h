// Checks a store or an image in full. Changes nothing, and is safe while a writer is active.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "replay/directory/layout.h"
#include "replay/image/image.h"
#include "replay/recovery/replayer.h"

namespace epochal::replay {

struct Verification {
  uint64_t index = 0;
  uint64_t images = 0;
  uint64_t operations = 0;
  uint64_t torn_bytes = 0;           // Not damage: left by a crash or by a write in progress.
  std::vector<absl::Status> damage;  // Includes damage that recovery could work around.
};

// Replays all the history that the store has, and compares each image with the replay. An error
// means that the check could not be made; damage is in the result.
absl::StatusOr<Verification> VerifyStore(const Disk& disk, const std::string& directory,
                                         const Progress& progress = {}, Remote* remote = nullptr);

absl::StatusOr<Verification> VerifyImage(const Disk& disk, const std::string& path);

// Loads the image's state. Fails unless it passes state::Audit and has the hash in its header.
absl::StatusOr<state::State> LoadAudited(const Image& image);
absl::Status AuditStored(const state::State& state, const ImageHeader& header,
                         const std::string& path);

}  // namespace epochal::replay
