// A table's stored reports, as they travel between machines.
#pragma once

#include <absl/status/statusor.h>

#include "replay/admin/compare_reports.h"
#include "tools/input/text_source.h"
#include "tools/json/write/writer.h"

namespace epochal::inspect {

void WriteReportSet(const replay::ReportSet& reports, json::Writer& out);
absl::StatusOr<replay::ReportSet> ReadReportSet(input::TextSource& source);

}  // namespace epochal::inspect
