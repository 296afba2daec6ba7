// The state's side of writing runs. A flush writes the entries that only memory has, and a merge
// writes some pieces again as one. Both work on a copy of the partition while operations go on.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include <absl/status/statusor.h>

#include "state/upsert/layers/entry_scan.h"

namespace epochal::state {

// Takes the entries of one piece, in the order of their positions.
class PieceSink {
 public:
  virtual ~PieceSink() = default;
  virtual absl::Status Add(std::span<const ScannedEntry> entries) = 0;

  // Ends the piece, which has entries, and sets its `stored` and `bytes`.
  virtual absl::Status End(Piece& piece, bool strings) = 0;
};

// What a flush has made of a partition.
struct Flushed {
  std::optional<Piece> piece;
  bool whole = false;             // The piece has all entries, and replaces the others.
  std::vector<HashShare> shares;  // Of the entries that were unsaved, by their segment's id.
};

// Whether a layered partition may have entries that no run has.
bool HasUnsaved(const Partition& partition);

// Moves the upper maps down, where they stay unchanged for the flush. There must be no lower maps.
// `place` is the partition's PlaceHash.
void BeginFlush(Partition& partition, uint64_t place);

// `frozen` is a copy from right after BeginFlush.
absl::StatusOr<Flushed> WriteFlush(const Partition& frozen, PieceSink& sink);

// Each does nothing to a partition that is not being flushed. With `evict`, memory keeps only what
// has changed since BeginFlush. Otherwise there are lower maps to drain afterwards.
void EndFlush(Partition& partition, const Flushed& flushed, bool evict);
void AbandonFlush(Partition& partition);

// Drops the entries of a layered partition that has nothing unsaved from memory.
void Evict(Partition& partition);

// A copy of a layered partition that has only these of its pieces, and nothing in memory.
Partition OnlyPieces(const Partition& partition, std::vector<Piece> pieces);

// Writes what `inputs`, which OnlyPieces made, has in the buckets from `begin` up to `end`.
absl::StatusOr<std::optional<Piece>> WriteMerge(const Partition& inputs, size_t begin, size_t end,
                                                PieceSink& sink);

// Takes `buckets` from the `inputs`, and adds `merged`. Does nothing if the partition has lost one
// of the inputs meanwhile.
void EndMerge(Partition& partition, std::span<const Piece> inputs, const BucketSet& buckets,
              const std::optional<Piece>& merged);

BucketSet BucketsBetween(size_t begin, size_t end);

}  // namespace epochal::state
