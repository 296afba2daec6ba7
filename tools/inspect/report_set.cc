#include "tools/inspect/report_set.h"

#include <algorithm>
#include <charconv>

#include <absl/strings/escaping.h>

#include "base/errors.h"
#include "epochal/limits.h"
#include "tools/input/spelling.h"
#include "tools/json/read/node.h"
#include "tools/json/write/state_writer.h"

namespace epochal::inspect {
namespace {

using json::Node;
using replay::Reports;
using replay::ReportSet;

uint64_t HashOf(const Node& node) {
  const std::string& text = node.Text();
  uint64_t hash = 0;
  const char* end = text.data() + text.size();
  if (text.size() != 16 || std::from_chars(text.data(), end, hash, 16).ptr != end) {
    node.Refuse("expected 16 hex digits");
  }
  return hash;
}

void ReadBuckets(const Node& stored, KeyDigest& digest) {
  std::string bytes;
  if (!absl::Base64Unescape(stored["buckets"].Text(), &bytes) ||
      bytes.size() != sizeof(digest.buckets)) {
    stored["buckets"].Refuse("expected 256 words in base64");
  }
  for (size_t i = 0; i < bytes.size(); ++i) {
    digest.buckets[i / 8] = digest.buckets[i / 8] << 8 | static_cast<uint8_t>(bytes[i]);
  }
  if (digest.total() != HashOf(stored["total"])) {
    stored.Refuse("the total is not that of the buckets, so the file has been altered");
  }
}

// Returns null if this build does not know the report's version or algorithm.
std::shared_ptr<const Report> ReadReport(const Node& stored) {
  if (stored["version"].Number() != json::kReportVersion) return nullptr;
  const Node& digest = stored["keyDigest"];
  if (digest["algorithm"].Text() != json::kDigestAlgorithm) return nullptr;
  auto report = std::make_shared<Report>();
  report->index = stored["index"].Number();
  if (const Node* segment = stored.Find("consumingSegment")) {
    report->consuming = {segment->Text(), stored["startOffset"].Number(),
                         stored["offset"].Number()};
  }
  report->stable = digest["stable"].Bool();
  report->digest.entries = digest["entries"].Number();
  if (report->stable) ReadBuckets(digest, report->digest);
  if (const Node* committing = stored.Find("committing")) {
    for (const Node& segment : committing->Members()) {
      report->committing[segment.name()] = segment.Number();
    }
  }
  for (const Node& segment : stored["segments"].Members()) {
    report->segments.push_back({segment.name(),
                                static_cast<uint32_t>(segment["validDocCount"].Number()),
                                HashOf(segment["fingerprint"])});
  }
  std::sort(report->segments.begin(), report->segments.end(),
            [](const auto& a, const auto& b) { return a.name < b.name; });
  return report;
}

ReportSet ReadSet(const Node& root) {
  if (root.Find("table") == nullptr || root.Find("partitions") == nullptr) {
    root.Refuse("this is not what `epochal snapshots --json` prints");
  }
  ReportSet set{root["table"].Text(), root["index"].Number()};
  for (const Node& partition : root["partitions"].Members()) {
    const uint64_t number = input::ParseDigits(partition.name()).value_or(UINT64_MAX);
    if (number > kMaxCount) partition.Refuse("expected a partition's number");
    Reports& reports = set.partitions[number];
    for (const Node& stored : partition["snapshots"].Elements()) {
      auto report = ReadReport(stored);
      if (report == nullptr) {
        ++reports.unknown;
      } else {
        reports.known.push_back(std::move(report));
      }
    }
  }
  return set;
}

}  // namespace

void WriteReportSet(const ReportSet& reports, json::Writer& out) {
  out.Line([&] {
    out.Name("table").Text(reports.table);
    out.Name("index").Number(reports.index);
    out.Name("partitions").Map(reports.partitions, [&out](const Reports& partition) {
      out.Name("snapshots").Array([&] {
        for (const auto& report : partition.known) json::WriteReport(*report, out);
      });
    });
  });
}

absl::StatusOr<ReportSet> ReadReportSet(input::TextSource& source) {
  ASSIGN_OR_RETURN(const std::string all, source.ReadAll());
  ReportSet set;
  const absl::Status read =
      json::ReadTree(input::Trimmed(all), [&set](const Node& root) { set = ReadSet(root); });
  if (!read.ok()) return At(source.name(), read);
  return set;
}

}  // namespace epochal::inspect
