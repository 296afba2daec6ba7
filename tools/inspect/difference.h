// How two states, or two sets of reports, differ. Whatever is the same in both is left out.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "epochal/values.h"
#include "replay/image/loaded.h"

namespace epochal::inspect {

// Side A's, and side B's.
template <typename T>
using Both = std::array<T, 2>;

using Buckets = std::bitset<256>;

// Ordered by severity: verdicts are combined by taking the maximum.
enum class Verdict { kEqual, kIncomparable, kDifferent };

struct KeyDifference {
  std::string key;
  Both<std::optional<KeyLocation>> locations;
};

struct PartitionDifference {
  Verdict verdict = Verdict::kEqual;
  std::string reason{};  // Empty if the buckets and keys explain the verdict.
  Buckets buckets{};
  uint64_t key_count = 0;
  std::vector<KeyDifference> keys{};    // The first differing keys, in byte order.
  std::vector<std::string> segments{};  // Segments whose valid docs differ between the reports.
  // The indexes of the newest comparable reports, and whether their digests agree.
  std::optional<Both<uint64_t>> reports{};
  bool reports_agree = false;
};

struct TableDifference {
  Verdict verdict = Verdict::kEqual;
  std::string reason;  // If it concerns the table as a whole.
  std::map<uint32_t, PartitionDifference> partitions;
};

struct ViewDifference {
  std::string reason;  // If it concerns the view as a whole.
  std::map<std::string, Both<std::optional<Epochs>>> partitions;
};

struct Difference {
  Verdict verdict = Verdict::kEqual;
  std::map<std::string, ViewDifference> views;
  std::map<std::string, TableDifference> tables;
  // What was compared.
  uint64_t view_count = 0;
  uint64_t table_count = 0;
  uint64_t partition_count = 0;  // Counts table partitions only.

  // Add counts the table or view, and stores only the parts that have something to report.
  void Add(const std::string& name, TableDifference table) {
    ++table_count;
    partition_count += table.partitions.size();
    std::erase_if(table.partitions, [&table](const auto& entry) {
      table.verdict = std::max(table.verdict, entry.second.verdict);
      return entry.second.verdict == Verdict::kEqual && !entry.second.reports;
    });
    verdict = std::max(verdict, table.verdict);
    if (!table.reason.empty() || !table.partitions.empty()) tables[name] = std::move(table);
  }
  void Add(const std::string& name, ViewDifference view) {
    ++view_count;
    if (view.reason.empty() && view.partitions.empty()) return;
    verdict = Verdict::kDifferent;
    views[name] = std::move(view);
  }
};

struct Scope {
  replay::Selection only{};
  bool placement = false;           // Whether segments, docs and tombstones count.
  uint64_t key_limit = UINT64_MAX;  // The most keys to list per partition.
};

}  // namespace epochal::inspect
