// Sets of docs in Roaring's portable format, which is what Pinot's snapshots of valid docs hold.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

namespace epochal::inspect {

// From the first to the last, which is included.
struct DocRange {
  uint32_t first = 0;
  uint32_t last = 0;
};

struct DocRanges {
  uint64_t count = 0;  // Of the docs.
  std::vector<DocRange> ranges;
};

struct DocsCompared {
  uint64_t file_count = 0;
  DocRanges only_ours;
  DocRanges only_file;
};

// `docs` are ascending throughout.
DocRanges RangesOf(std::span<const uint32_t> docs);
std::string ToRoaring(std::span<const uint32_t> docs);

// Accepts any bytes, and fails with kDamaged unless they are one whole, well-formed bitmap.
absl::StatusOr<DocsCompared> CompareWithRoaring(std::span<const uint32_t> docs,
                                                std::string_view bytes);

}  // namespace epochal::inspect
