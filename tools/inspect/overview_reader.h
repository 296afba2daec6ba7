#pragma once

#include "replay/admin/overview.h"
#include "tools/json/read/node.h"

namespace epochal::inspect {

// The reverse of json::WriteOverview, for a live writer's. It throws as a Node does.
replay::Overview ReadOverview(const json::Node& info);

}  // namespace epochal::inspect
