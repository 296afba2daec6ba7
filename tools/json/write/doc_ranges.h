// A set of docs as JSON: its "count" and its "ranges".
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tools/json/write/writer.h"

namespace epochal::json {

struct DocRanges {
  struct Range {
    uint32_t first = 0;
    uint32_t last = 0;  // Inclusive.
  };

  // Docs must ascend.
  static DocRanges Of(std::span<const uint32_t> docs);
  void Add(uint32_t doc);

  uint64_t count = 0;  // The number of docs in all the ranges.
  std::vector<Range> ranges;
};

void WriteRanges(const DocRanges& docs, Writer& out);

}  // namespace epochal::json
