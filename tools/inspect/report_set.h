// A table's stored reports, as they travel between machines.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "state/upsert/table.h"
#include "tools/input/text_source.h"
#include "tools/json/write/writer.h"

namespace epochal::inspect {

struct Reports {
  std::vector<std::shared_ptr<const Report>> known;  // Oldest first.
  size_t unknown = 0;  // Counts the reports whose version or algorithm this build lacks.
};

Reports ReportsOf(const state::Partition& partition);

struct ReportSet {
  std::string table;
  uint64_t index = 0;  // The store's index when the reports were read from it.
  std::map<uint32_t, Reports> partitions{};
};

ReportSet ReportsOf(const std::string& name, const state::Table& table, uint64_t index);

void WriteReportSet(const ReportSet& reports, json::Writer& out);
absl::StatusOr<ReportSet> ReadReportSet(input::TextSource& source);

}  // namespace epochal::inspect
