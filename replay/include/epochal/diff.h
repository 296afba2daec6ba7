// How two replicas differ. Whatever is the same in both is left out. docs/guide/inspecting.md says
// what is compared, and when two partitions cannot be.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "epochal/snapshot.h"
#include "epochal/values.h"

namespace epochal {

// Side A's, and side B's.
template <typename T>
using Both = std::array<T, 2>;

using Buckets = std::bitset<256>;  // Of a KeyDigest.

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
};

struct DiffOptions {
  // If either is given, only that view and that table are compared.
  std::optional<std::string> mv{};
  std::optional<std::string> table{};
  bool placement = false;           // Whether segments, docs and tombstones count.
  uint64_t key_limit = UINT64_MAX;  // The most keys to list per partition.
};

// Compares views by their epochs, and tables by their keys' values. Where both sides keep a digest,
// it reads only the keys of the buckets that differ.
absl::StatusOr<Difference> Diff(const Snapshot& a, const Snapshot& b,
                                const DiffOptions& options = {});

}  // namespace epochal
