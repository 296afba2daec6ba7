// Sets of docs in Roaring's portable format, which Pinot uses for its files of valid docs.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

namespace epochal::inspect {

// An inclusive range of docs.
struct DocRange {
  uint32_t first = 0;
  uint32_t last = 0;
};

struct DocRanges {
  uint64_t count = 0;  // The number of docs in all the ranges.
  std::vector<DocRange> ranges;
};

struct DocsCompared {
  uint64_t file_count = 0;
  DocRanges only_ours;
  DocRanges only_file;
};

// In all these functions, `docs` must be ascending.
DocRanges RangesOf(std::span<const uint32_t> docs);
std::string ToRoaring(std::span<const uint32_t> docs);

// Accepts any bytes, and fails with kDamaged unless they are one whole, well-formed bitmap.
absl::StatusOr<DocsCompared> CompareWithRoaring(std::span<const uint32_t> docs,
                                                std::string_view bytes);

}  // namespace epochal::inspect
