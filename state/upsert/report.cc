#include "state/upsert/report.h"

#include <algorithm>

namespace epochal::state {

SparseDigest SparseDigest::Of(const KeyDigest& digest) {
  SparseDigest sparse{{}, {}, digest.entries};
  const size_t size =
      digest.buckets.size() - std::count(digest.buckets.begin(), digest.buckets.end(), 0);
  sparse.buckets.reserve(size);
  sparse.words.reserve(size);
  for (size_t i = 0; i < digest.buckets.size(); ++i) {
    if (digest.buckets[i] == 0) continue;
    sparse.buckets.push_back(i);
    sparse.words.push_back(digest.buckets[i]);
  }
  return sparse;
}

KeyDigest SparseDigest::Expand() const {
  KeyDigest digest{.entries = entries};
  for (size_t i = 0; i < buckets.size(); ++i) digest.buckets[buckets[i]] = words[i];
  return digest;
}

Report KeptReport::Expand() const {
  Report report{index, consuming, digest.Expand(), {}, stable, committing};
  report.segments.reserve(segments.size());
  for (const auto& [name, docs] : segments) {
    report.segments.push_back({std::string(name), docs.count, docs.fingerprint});
  }
  return report;
}

}  // namespace epochal::state
