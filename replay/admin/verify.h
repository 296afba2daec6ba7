// What stands behind Verify, on any Disk.
#pragma once

#include <string>

#include <absl/status/statusor.h>

#include "epochal/verify.h"
#include "replay/directory/layout.h"
#include "replay/image/image.h"
#include "replay/recovery/replayer.h"

namespace epochal::replay {

absl::StatusOr<Verification> VerifyStore(const Disk& disk, const std::string& directory,
                                         const Progress& progress = {}, Remote* remote = nullptr);

// Loads the image's state. Fails unless it passes state::Audit and has the hash in its header.
absl::StatusOr<state::State> LoadAudited(const Image& image);
absl::Status AuditStored(const state::State& state, const ImageHeader& header,
                         const std::string& path);

}  // namespace epochal::replay
