// The reports that a partition keeps.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "epochal/results.h"
#include "state/upsert/segments/segments.h"

namespace epochal::state {

inline constexpr size_t kReportsKept = 8;

// A digest that stores only its nonzero buckets. A full digest takes 2 KiB even for ten keys.
struct SparseDigest {
  static SparseDigest Of(const KeyDigest& digest);
  KeyDigest Expand() const;

  std::vector<uint8_t> buckets;  // The numbers of the nonzero buckets, ascending.
  std::vector<uint64_t> words;
  uint64_t entries = 0;
};

// A Report in a form that shares its unchanged segments with the previous report.
struct KeptReport {
  Report Expand() const;

  uint64_t index = 0;
  std::optional<Report::Stream> consuming{};
  SparseDigest digest{};
  SealedSummaries segments{};
  bool stable = true;
  std::map<std::string, uint64_t> committing{};
};

}  // namespace epochal::state
