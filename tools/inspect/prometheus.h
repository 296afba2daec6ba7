#pragma once

#include "replay/admin/overview.h"
#include "tools/output.h"

namespace epochal::inspect {

// Writes metrics in Prometheus's text format. The format cannot escape terminal control characters,
// so names are written exactly unless `to_terminal` is set.
void WriteMetrics(const replay::Overview& overview, bool to_terminal, Output& out);

}  // namespace epochal::inspect
