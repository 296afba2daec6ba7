// The thorough check of a store or an image. It changes nothing, and works beside a writer.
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
  uint64_t torn_bytes = 0;           // No damage: a crash leaves them, and a busy writer does.
  std::vector<absl::Status> damage;  // Including what a recovery could work round.
};

// Replays all the history that the store has, and holds each image against it. An error means
// that the check could not be made; damage is in the result.
absl::StatusOr<Verification> VerifyStore(const Disk& disk, const std::string& directory,
                                         const Progress& progress = {}, Remote* remote = nullptr);

absl::StatusOr<Verification> VerifyImage(const Disk& disk, const std::string& path);

// The image's state, if every key agrees with the rest and the whole has the hash that it names.
absl::StatusOr<state::State> LoadAudited(const Image& image);
absl::Status AuditStored(const state::State& state, const ImageHeader& header,
                         const std::string& path);

}  // namespace epochal::replay
