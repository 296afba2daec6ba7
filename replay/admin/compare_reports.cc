#include "replay/admin/compare_reports.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"

namespace epochal::replay {
namespace {

std::string StreamText(const Report& report) {
  if (!report.consuming) return "consumed nothing";
  return fmt::format("was at offset {} in {} (from {})", report.consuming->offset,
                     Quote(report.consuming->segment), report.consuming->start_offset);
}

// Returns why two reports cannot be compared, or "" if they can.
std::string Obstacle(const Report& a, const Report& b) {
  if (!a.stable || !b.stable) {
    return fmt::format("{} was loading a segment, so its report is unstable", a.stable ? 'B' : 'A');
  }
  const auto stream_of = [](const Report& report) {
    const Report::Stream stream = report.consuming.value_or(Report::Stream());
    return std::tuple(stream.segment, stream.start_offset, stream.offset);
  };
  if (stream_of(a) != stream_of(b))
    return fmt::format("A {} and B {}", StreamText(a), StreamText(b));
  if (a.committing != b.committing) return "other segments were committing, or at other offsets";
  const auto [in_a, in_b] =
      std::mismatch(a.segments.begin(), a.segments.end(), b.segments.begin(), b.segments.end(),
                    [](const auto& x, const auto& y) { return x.name == y.name; });
  if (in_a == a.segments.end() && in_b == b.segments.end()) return "";
  const bool only_a =
      in_b == b.segments.end() || (in_a != a.segments.end() && in_a->name < in_b->name);
  return fmt::format("only {} had the sealed segment {}", only_a ? 'A' : 'B',
                     Quote(only_a ? in_a->name : in_b->name));
}

PartitionDifference Compare(const Report& a, const Report& b, bool placement) {
  PartitionDifference difference{.buckets = DifferingBuckets(a.digest, b.digest),
                                 .reports = Both<uint64_t>{a.index, b.index},
                                 .reports_agree = a.digest == b.digest};
  for (size_t i = 0; i < a.segments.size(); ++i) {
    if (a.segments[i].fingerprint != b.segments[i].fingerprint) {
      difference.segments.push_back(a.segments[i].name);
    }
  }
  if (a.digest.entries != b.digest.entries) {
    difference.reason = fmt::format("A had {} rows and B {}", a.digest.entries, b.digest.entries);
  }
  if (!difference.reports_agree || (placement && !difference.segments.empty())) {
    difference.verdict = Verdict::kDifferent;
  }
  return difference;
}

std::string WhyNone(const Both<Reports>& reports) {
  for (const size_t side : {0, 1}) {
    if (!reports[side].known.empty()) continue;
    return fmt::format("{} has {}", "AB"[side],
                       reports[side].unknown == 0
                           ? "no report"
                           : "only reports of a version or an algorithm that this release lacks");
  }
  return "no two reports are comparable; in the newest, " +
         Obstacle(*reports[0].known.back(), *reports[1].known.back());
}

}  // namespace

Reports ReportsOf(const state::Partition& partition) {
  Reports reports;
  for (const auto& kept : partition.reports) {
    reports.known.push_back(std::make_shared<Report>(kept->Expand()));
  }
  return reports;
}

ReportSet ReportsOf(const std::string& name, const state::Table& table, uint64_t index) {
  ReportSet set{name, index};
  for (const auto& entry : table.partitions) set.partitions[entry.first] = ReportsOf(*entry.second);
  return set;
}

Buckets DifferingBuckets(const KeyDigest& a, const KeyDigest& b) {
  Buckets buckets;
  for (size_t i = 0; i < buckets.size(); ++i) buckets[i] = a.buckets[i] != b.buckets[i];
  return buckets;
}

PartitionDifference CompareReports(const Both<Reports>& reports, bool placement) {
  for (auto a = reports[0].known.rbegin(); a != reports[0].known.rend(); ++a) {
    for (auto b = reports[1].known.rbegin(); b != reports[1].known.rend(); ++b) {
      if (Obstacle(**a, **b).empty()) return Compare(**a, **b, placement);
    }
  }
  return {Verdict::kIncomparable, WhyNone(reports)};
}

Difference CompareReportSets(const ReportSet& a, const ReportSet& b, bool placement) {
  std::map<uint32_t, Both<Reports>> pairs;
  for (const auto& [number, reports] : a.partitions) pairs[number][0] = reports;
  for (const auto& [number, reports] : b.partitions) pairs[number][1] = reports;
  TableDifference table;
  if (a.table != b.table) {
    table = {Verdict::kIncomparable, "B's reports are of table " + Quote(b.table), {}};
    pairs.clear();
  } else if (pairs.empty()) {
    table = {Verdict::kIncomparable, "neither side has a report", {}};
  }
  for (const auto& [number, pair] : pairs)
    table.partitions[number] = CompareReports(pair, placement);
  Difference difference;
  AddTable(a.table, std::move(table), difference);
  return difference;
}

void AddTable(const std::string& name, TableDifference table, Difference& all) {
  ++all.table_count;
  all.partition_count += table.partitions.size();
  std::erase_if(table.partitions, [&table](const auto& entry) {
    table.verdict = std::max(table.verdict, entry.second.verdict);
    return entry.second.verdict == Verdict::kEqual && !entry.second.reports;
  });
  all.verdict = std::max(all.verdict, table.verdict);
  if (!table.reason.empty() || !table.partitions.empty()) all.tables[name] = std::move(table);
}

}  // namespace epochal::replay
