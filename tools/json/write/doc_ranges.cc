#include "tools/json/write/doc_ranges.h"

namespace epochal::json {

DocRanges DocRanges::Of(std::span<const uint32_t> docs) {
  DocRanges all;
  for (const uint32_t doc : docs) all.Add(doc);
  return all;
}

void DocRanges::Add(uint32_t doc) {
  if (count++ == 0 || ranges.back().last + 1 != doc) ranges.push_back({doc, doc});
  ranges.back().last = doc;
}

void WriteRanges(const DocRanges& docs, Writer& out) {
  out.Object([&] {
    out.Name("count").Number(docs.count);
    out.Name("ranges").Array([&] {
      for (const DocRanges::Range range : docs.ranges) {
        out.Array([&] {
          out.Number(range.first);
          out.Number(range.last);
        });
      }
    });
  });
}

}  // namespace epochal::json
