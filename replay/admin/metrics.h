// An open store in figures. Neither call replays anything, or waits for a checkpoint.
#pragma once

#include <absl/status/statusor.h>

#include "replay/admin/overview.h"
#include "replay/engine/engine.h"

namespace epochal::replay {

// Also works on a store that has stopped.
absl::StatusOr<Metrics> MetricsOf(Engine& engine);

absl::StatusOr<Overview> OverviewOf(Engine& engine);

}  // namespace epochal::replay
