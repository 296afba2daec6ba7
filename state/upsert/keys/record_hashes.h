// The hashes that place a key in the key map and in the digest.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "schema/record_batch.h"

namespace epochal::state {

struct KeyHash {
  uint64_t plain = 0;     // The digest's hash, which anyone can compute.
  uint32_t position = 0;  // The digest's bucket, then 24 secret bits. A prefix of it is the page's.
  uint16_t group = 0;     // Secret. Chooses the group of slots at which a search starts.
  uint16_t tag = 0;       // Secret. What a search compares in each slot. Never 0.

  size_t bucket() const { return plain >> 56; }
};

// The positions from `begin` up to `end`. By default, all.
struct PositionRange {
  static constexpr uint64_t kEnd = uint64_t{1} << 32;
  static constexpr int kBucketShift = 24;

  static PositionRange OfBuckets(size_t begin, size_t end) {
    return {uint64_t{begin} << kBucketShift, uint64_t{end} << kBucketShift};
  }

  bool Contains(uint64_t position) const { return begin <= position && position < end; }

  uint64_t begin = 0;
  uint64_t end = kEnd;
};

struct RecordHash {
  KeyHash key;
  uint64_t contribution = 0;  // What the record puts into its digest bucket.
};

KeyHash HashKey(std::string_view key, uint64_t seed);

// `hashes` must have an element for each record.
void HashRecords(const schema::RecordBatch& records, uint64_t seed, std::span<RecordHash> hashes);

}  // namespace epochal::state
