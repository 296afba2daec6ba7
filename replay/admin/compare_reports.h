// Comparing replicas by the reports that their partitions keep.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "epochal/diff.h"
#include "state/upsert/table.h"

namespace epochal::replay {

struct Reports {
  std::vector<std::shared_ptr<const Report>> known;  // Oldest first.
  size_t unknown = 0;  // Counts the reports whose version or algorithm this build lacks.
};

Reports ReportsOf(const state::Partition& partition);

// One table's reports.
struct ReportSet {
  std::string table;
  uint64_t index = 0;  // The store's index when the reports were read from it.
  std::map<uint32_t, Reports> partitions{};
};

ReportSet ReportsOf(const std::string& name, const state::Table& table, uint64_t index);

Buckets DifferingBuckets(const KeyDigest& a, const KeyDigest& b);

// Compares the newest comparable pair of reports. Without one, says why the two newest are not.
PartitionDifference CompareReports(const Both<Reports>& reports, bool placement);

Difference CompareReportSets(const ReportSet& a, const ReportSet& b, bool placement);

// Counts the table in `all`, and stores only its parts that have something to report.
void AddTable(const std::string& name, TableDifference table, Difference& all);

}  // namespace epochal::replay
