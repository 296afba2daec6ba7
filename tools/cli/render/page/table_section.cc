#include <algorithm>

#include "replay/admin/overview.h"
#include "state/names.h"
#include "tools/cli/render/difference_text.h"
#include "tools/cli/render/page/html.h"
#include "tools/cli/render/page/sections.h"
#include "tools/cli/render/phrases.h"
#include "tools/cli/render/terminal.h"

namespace epochal::cli::page {
namespace {

constexpr size_t kPartitionsShown = 32;  // The most partitions of one table shown in detail.

struct Part {
  uint32_t number;
  const state::Partition* partition;  // Null if only B has it.
  const PartitionDifference* difference;

  Verdict verdict() const { return difference == nullptr ? Verdict::kEqual : difference->verdict; }
};

std::vector<Part> PartsOf(const state::Table& table, const TableDifference* difference) {
  std::map<uint32_t, Part> parts;
  for (const auto& [number, partition] : table.partitions)
    parts[number] = {number, &*partition, nullptr};
  if (difference != nullptr) {
    for (const auto& [number, partition] : difference->partitions) {
      parts[number] = {number, parts[number].partition, &partition};
    }
  }
  std::vector<Part> list;
  list.reserve(parts.size());
  for (const auto& entry : parts) list.push_back(entry.second);
  return list;
}

double Share(uint64_t valid, uint64_t docs) {
  return docs == 0 ? 1 : static_cast<double>(valid) / static_cast<double>(docs);
}

void WriteMap(const std::vector<Part>& parts, bool compared, Output& out) {
  out.Print(
      "<h3>Partitions by share of valid docs</h3><p class=faint>None <i class=c0></i><i "
      "class=c2></i><i class=c4></i> all{}</p>\n<div class=\"map{}\">",
      compared ? "; differs in B <i class=x></i>; cannot be compared <i class=u></i>" : "",
      parts.size() > kFewCells ? " many" : "");
  for (const Part& part : parts) {
    uint64_t valid = 0;
    uint64_t docs = 0;
    if (part.partition != nullptr) {
      part.partition->segments.ForEach([&](state::SegmentId /*id*/, const state::Segment& segment) {
        valid += segment.valid.size();
        docs += segment.doc_count;
      });
    }
    const std::string shade = fmt::format("c{:.0f}", 4 * Share(valid, docs));
    out.Print("<i class={} title=\"partition {}: {} of {} valid\"></i>\n",
              std::array<std::string_view, 3>{shade, "u", "x"}[static_cast<size_t>(part.verdict())],
              part.number, Count(valid), Count(docs, "doc"));
  }
  out.Print("</div>\n");
}

void WriteDigest(const Part& part, Output& out) {
  const Buckets differing = part.difference == nullptr ? Buckets() : part.difference->buckets;
  const KeyDigest& digest = *part.partition->digest;
  if (!part.partition->keeps_digest && differing.none()) return;
  out.Print("<figure><div class=digest>");
  for (size_t i = 0; i < differing.size(); ++i) {
    out.text() += differing[i] ? fmt::format("<i class=x title=\"bucket {} differs\"></i>", i)
                  : digest.buckets[i] != 0 ? "<i class=f></i>"
                                           : "<i></i>";
  }
  out.Print("</div><figcaption class=faint>{}</figcaption></figure>\n",
            part.partition->keeps_digest ? fmt::format("Digest {:016x}", digest.total())
                                         : "No digest is kept");
}

void WriteSegments(const state::Partition& partition, Output& out) {
  std::vector<const state::Segment*> segments;
  partition.segments.ForEach(
      [&](state::SegmentId /*id*/, const state::Segment& s) { segments.push_back(&s); });
  const auto share = [](const state::Segment* s) { return Share(s->valid.size(), s->doc_count); };
  std::stable_sort(segments.begin(), segments.end(),
                   [&](auto* a, auto* b) { return share(a) < share(b); });
  std::vector<Cells> rows;
  for (const state::Segment* segment :
       std::span(segments).first(std::min(segments.size(), kRowsShown))) {
    const std::string percent = fmt::format("{:.1f}%", 100 * share(segment));
    const bool empty = segment->doc_count == 0;
    rows.push_back(
        {Escaped(segment->name),
         segment->outgoing ? "outgoing" : std::string(NameOf(segment->state)),
         Count(segment->doc_count), Count(segment->valid.size()), empty ? "" : percent,
         empty ? "" : fmt::format("<span class=bar><b style=\"width:{}\"></b></span>", percent),
         Escaped(AttributesText(segment->attributes))});
  }
  WriteTable({"segment", "state", ">docs", ">valid", ">share", "", ""}, rows,
             segments.size() - rows.size(), out);
}

void WriteKeys(const PartitionDifference& difference, Output& out) {
  std::vector<Cells> rows;
  rows.reserve(difference.keys.size());
  for (const KeyDifference& key : difference.keys) {
    rows.push_back({Escaped(KeyText(key.key)), Escaped(LocationText(key.locations[0])),
                    Escaped(LocationText(key.locations[1]))});
  }
  WriteTable({"key", "A", "B"}, rows, difference.key_count - rows.size(), out);
}

void WritePart(const Part& part, Output& out) {
  out.Print("<h3>Partition {}</h3>", part.number);
  if (part.difference != nullptr) {
    out.Print("<p class={}>{}</p>", part.verdict() == Verdict::kDifferent ? "bad" : "warn",
              Escaped(Summary(*part.difference)));
  }
  if (part.partition == nullptr) return;
  const state::Partition& partition = *part.partition;
  out.Print(
      "<p class=faint>{}, {} out of order, {} reverted, {} inconsistent{}</p>\n<div class=split>",
      Count(partition.key_count, "key"), Count(partition.out_of_order), Count(partition.reverted),
      Count(partition.inconsistent),
      partition.sealed_offset ? fmt::format("; sealed to offset {}", *partition.sealed_offset)
                              : "");
  WriteDigest(part, out);
  out.Print("<div>");
  WriteSegments(partition, out);
  if (part.difference != nullptr) WriteKeys(*part.difference, out);
  out.Print("</div></div>\n");
}

}  // namespace

void WriteTable(const std::string& name, const state::Table& table,
                const TableDifference* difference, size_t& budget, Output& out) {
  const replay::TableFigures figures = replay::FiguresOf(table);
  const Verdict verdict = difference == nullptr ? Verdict::kEqual : difference->verdict;
  out.Print(
      "<summary><b>{}</b> <span class=faint>{} in {} and {}</span>{}{}{}{}</summary>\n",
      Escaped(name), Count(figures.keys, "key"), Count(figures.partitions, "partition"),
      Count(figures.segments, "segment"),
      table.health != Health::kHealthy ? Badge(NameOf(table.health), "bad") : "",
      figures.inconsistent > 0 ? Badge(Count(figures.inconsistent) + " inconsistent", "bad") : "",
      verdict == Verdict::kDifferent ? Badge("differs", "bad") : "",
      verdict == Verdict::kIncomparable ? Badge("cannot be compared", "warn") : "");
  if (table.health != Health::kHealthy) {
    out.Print("<p class=bad>It failed to offload segment {}.</p>\n", Escaped(table.failed_segment));
  }
  if (difference != nullptr && !difference->reason.empty()) {
    out.Print("<p class=bad>Against B: {}</p>\n", Escaped(difference->reason));
  }
  WriteAttributes(table.attributes, out);
  std::vector<Part> parts = PartsOf(table, difference);
  if (parts.size() > 1) WriteMap(parts, difference != nullptr, out);
  const auto urgency = [](const Part& part) {
    return std::pair(part.verdict(), part.partition != nullptr && part.partition->inconsistent > 0);
  };
  std::stable_sort(parts.begin(), parts.end(),
                   [&](auto& a, auto& b) { return urgency(a) > urgency(b); });
  const size_t shown = std::min({parts.size(), kPartitionsShown, budget});
  budget -= shown;
  for (const Part& part : std::span(parts).first(shown)) WritePart(part, out);
  if (shown < parts.size()) {
    out.Print("<p class=faint>For the other {}, see epochal dump and epochal diff.</p>\n",
              Count(parts.size() - shown, "partition"));
  }
}

}  // namespace epochal::cli::page
