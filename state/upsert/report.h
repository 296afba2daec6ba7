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

// A digest as only its buckets that are not zero. In full, that of ten keys would take 2 KiB.
struct SparseDigest {
  static SparseDigest Of(const KeyDigest& digest);
  KeyDigest Expand() const;

  std::vector<uint8_t> buckets;  // Their numbers, ascending.
  std::vector<uint64_t> words;
  uint64_t entries = 0;
};

// A Report in a form that shares with the one before it whatever segments have not changed.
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
