#pragma once

#include "tools/inspect/difference.h"
#include "tools/inspect/report_set.h"

namespace epochal::inspect {

Buckets DifferingBuckets(const KeyDigest& a, const KeyDigest& b);

// Compares the newest comparable pair of reports. Without one, says why the two newest are not.
PartitionDifference CompareReports(const Both<Reports>& reports, bool placement);

Difference CompareReportSets(const ReportSet& a, const ReportSet& b, bool placement);

}  // namespace epochal::inspect
