#include "tools/cli/render/difference_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "tools/cli/render/phrases.h"
#include "tools/cli/render/table.h"
#include "tools/json/write/state_writer.h"
#include "tools/json/write/view_writer.h"

namespace epochal::cli {
namespace {

constexpr Both<std::string_view> kSides = {"a", "b"};

std::string_view NameOf(Verdict verdict) {
  return std::array{"equal", "incomparable", "different"}[static_cast<size_t>(verdict)];
}

std::vector<size_t> NumbersIn(const Buckets& buckets) {
  std::vector<size_t> numbers;
  for (size_t i = 0; i < buckets.size(); ++i) {
    if (buckets[i]) numbers.push_back(i);
  }
  return numbers;
}

void PrintHeading(std::string_view kind, std::string_view name, std::string_view reason,
                  Output& out) {
  out.Print("{}{}{}\n", Styled(fmt::format("{} {}", kind, Printable(name)), Style::kBold),
            reason.empty() ? "" : ": ", Printable(reason));
}

void PrintPartition(uint32_t number, const PartitionDifference& partition, Output& out) {
  out.Print("  partition {}: {}\n", number, Printable(Summary(partition)));
  if (partition.reports && !partition.reports_agree && partition.key_count == 0) {
    out.Print("    for the keys, diff the stores with --at-a {} --at-b {}\n",
              (*partition.reports)[0], (*partition.reports)[1]);
  }
  {
    Table table(out, {"key", "A", "B"}, 4);
    for (const KeyDifference& key : partition.keys) {
      table.Add({KeyText(key.key), LocationText(key.locations[0]), LocationText(key.locations[1])});
    }
  }
  if (partition.keys.size() < partition.key_count) {
    out.Print("    and {} more; --limit sets how many are listed\n",
              Count(partition.key_count - partition.keys.size()));
  }
}

void WritePartition(const PartitionDifference& partition, json::Writer& out) {
  out.Name("result").Text(NameOf(partition.verdict));
  out.Name("reason").TextOrNullIfEmpty(partition.reason);
  out.Name("reports").Maybe(partition.reports, [&](Both<uint64_t> indexes) {
    for (const size_t side : {0, 1}) out.Name(kSides[side]).Number(indexes[side]);
    out.Name("agree").Bool(partition.reports_agree);
  });
  out.Name("buckets").Array([&] {
    for (const size_t bucket : NumbersIn(partition.buckets)) out.Number(bucket);
  });
  out.Name("segments").Texts(partition.segments);
  out.Name("keyCount").Number(partition.key_count);
  const auto write_location = [&out](const KeyLocation& at) { json::WriteLocation(at, out); };
  out.Name("keys").Array([&] {
    for (const KeyDifference& key : partition.keys) {
      out.Object([&] {
        out.KeyMember(key.key);
        for (const size_t side : {0, 1})
          out.Name(kSides[side]).Maybe(key.locations[side], write_location);
      });
    }
  });
}

}  // namespace

std::string Summary(const PartitionDifference& partition) {
  constexpr size_t kBucketsNamed = 8;
  std::vector<std::string> parts;
  if (!partition.reason.empty()) parts.push_back(partition.reason);
  if (partition.reports) {
    parts.push_back(fmt::format("the newest comparable reports, at index {} of A and {} of B, {}",
                                (*partition.reports)[0], (*partition.reports)[1],
                                partition.reports_agree ? "agree" : "disagree"));
  }
  if (partition.key_count > 0) {
    parts.push_back(Count(partition.key_count, "key") +
                    (partition.key_count == 1 ? " differs" : " differ"));
  }
  if (const std::vector<size_t> buckets = NumbersIn(partition.buckets); !buckets.empty()) {
    parts.back() += buckets.size() > kBucketsNamed
                        ? " in " + Count(buckets.size(), "bucket")
                        : fmt::format(" in bucket{} {}", buckets.size() == 1 ? "" : "s",
                                      fmt::join(buckets, ", "));
  }
  if (!partition.segments.empty()) {
    parts.push_back(fmt::format("other docs are valid in {}", Quote(partition.segments[0])));
    if (partition.segments.size() > 1)
      parts.back() += " and " + Count(partition.segments.size() - 1) + " more";
  }
  if (partition.verdict == Verdict::kIncomparable) parts.front().insert(0, "cannot be compared: ");
  return fmt::format("{}", fmt::join(parts, "; "));
}

void PrintDifference(const Both<SideName>& sides, const Difference& difference, Output& out) {
  for (const size_t side : {0, 1}) {
    out.Print("{} is {} at index {}\n", "AB"[side], Printable(sides[side].path), sides[side].index);
  }
  for (const auto& [name, view] : difference.views) {
    PrintHeading("view", name, view.reason, out);
    Table table(out, {"partition", "A", "B"}, 2);
    for (const auto& [partition, epochs] : view.partitions) {
      table.Add({partition, EpochsText(epochs[0]), EpochsText(epochs[1])});
    }
  }
  for (const auto& [name, table] : difference.tables) {
    PrintHeading("table", name, table.reason, out);
    for (const auto& [number, partition] : table.partitions) PrintPartition(number, partition, out);
  }
  constexpr std::array kStyles = {Style::kGood, Style::kNotable, Style::kBad};
  out.Print("{}: looked at {} and {} with {}\n",
            Styled(NameOf(difference.verdict), kStyles[static_cast<size_t>(difference.verdict)]),
            Count(difference.view_count, "view"), Count(difference.table_count, "table"),
            Count(difference.partition_count, "partition"));
}

void WriteDifference(const Both<SideName>& sides, const Difference& difference, Output& out) {
  json::Writer writer(out);
  const auto write_epochs = [&writer](Epochs epochs) { json::WriteEpochs(epochs, writer); };
  writer.Line([&] {
    writer.Name("result").Text(NameOf(difference.verdict));
    for (const size_t side : {0, 1}) {
      writer.Name(kSides[side]).Object([&] {
        writer.Name("path").Text(sides[side].path);
        writer.Name("index").Number(sides[side].index);
      });
    }
    writer.Name("mvs").Map(difference.views, [&](const ViewDifference& view) {
      writer.Name("reason").TextOrNullIfEmpty(view.reason);
      writer.Name("partitions").Map(view.partitions, [&](const auto& epochs) {
        for (const size_t side : {0, 1})
          writer.Name(kSides[side]).Maybe(epochs[side], write_epochs);
      });
    });
    writer.Name("tables").Map(difference.tables, [&](const TableDifference& table) {
      writer.Name("result").Text(NameOf(table.verdict));
      writer.Name("reason").TextOrNullIfEmpty(table.reason);
      writer.Name("partitions").Map(table.partitions, [&](const auto& p) {
        WritePartition(p, writer);
      });
    });
  });
}

}  // namespace epochal::cli
