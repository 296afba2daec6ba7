#pragma once

#include "tools/inspect/overview.h"
#include "tools/json/output.h"

namespace epochal::inspect {

// In the text exposition format. That has no escapes for what steers a terminal, so names stay
// exact unless they go `to_terminal`.
void WriteMetrics(const Overview& overview, bool to_terminal, json::Output& out);

}  // namespace epochal::inspect
