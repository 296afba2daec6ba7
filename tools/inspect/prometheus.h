#pragma once

#include "tools/inspect/overview.h"
#include "tools/output.h"

namespace epochal::inspect {

// In the text exposition format. That has no escapes for what steers a terminal, so names stay
// exact unless they go `to_terminal`.
void WriteMetrics(const Overview& overview, bool to_terminal, Output& out);

}  // namespace epochal::inspect
