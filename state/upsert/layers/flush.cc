#include "state/upsert/layers/flush.h"

#include <algorithm>

#include "state/state_hash.h"
#include "state/upsert/layers/settle.h"

namespace epochal::state {
namespace {

// Gives the scan's entries to the sink, and each also to `note`. Returns nothing if there are none.
template <typename Note>
absl::StatusOr<std::optional<Piece>> WritePiece(const Partition& partition, ScanScope scope,
                                                PieceSink& sink, const Note& note) {
  const size_t begin = scope.range.begin >> PositionRange::kBucketShift;
  const size_t end = scope.range.end >> PositionRange::kBucketShift;
  Piece piece{.written_buckets = static_cast<uint32_t>(end - begin),
              .buckets = BucketsBetween(begin, end),
              .floors = ValueFloors::Highest(partition.type)};
  std::vector<uint64_t>& named = piece.segments.Mutable();
  named.resize((partition.segments.id_limit() + 63) / 64);
  for (EntryScan scan(partition, std::move(scope)); scan.Next();) {
    RETURN_IF_ERROR(sink.Add(scan.entries()));
    piece.entries += scan.entries().size();
    for (const ScannedEntry& each : scan.entries()) {
      const Location row = each.entry.location();
      named[row.segment / 64] |= uint64_t{1} << (row.segment % 64);
      piece.floors.Lower(partition.type, row.value.bits, row.deleted);
      note(each, row);
    }
  }
  while (!named.empty() && named.back() == 0) named.pop_back();
  if (piece.entries == 0) return std::nullopt;
  RETURN_IF_ERROR(sink.End(piece, partition.type == ComparisonType::kString));
  return piece;
}

// At least as many as the entries that no run has.
uint64_t UnsavedBound(const Partition& partition) {
  uint64_t bound = 0;
  partition.segments.ForEach([&bound](SegmentId /*id*/, const Segment& segment) {
    bound += std::min<uint64_t>(segment.doc_count - segment.ledger->saved_docs,
                                uint64_t{segment.key_count} + segment.previous_count);
  });
  return bound;
}

// Calls `change` with the ledger of each segment that the flush has docs of.
template <typename Change>
void ChangeFlushedLedgers(Segments& segments, const Change& change) {
  for (SegmentId id = 0; id < segments.id_limit(); ++id) {
    const Segment* segment = segments.Find(id);
    if (segment == nullptr || segment->ledger->saving_docs == segment->ledger->saved_docs) continue;
    change(id, segments.MutableLedger(id));
  }
}

// Makes the smaller pair of maps the lower one, since draining costs what that holds.
void Thaw(Partition& partition) {
  Layers& layers = *partition.layers;
  layers.flushing = false;
  if (layers.lower->keys.size() <= partition.keys.size()) return;
  LowerMaps& lower = layers.lower.Mutable();
  std::swap(partition.keys, lower.keys);
  std::swap(partition.previous, lower.previous);
  std::swap(layers.stale, layers.lower_stale);
}

}  // namespace

BucketSet BucketsBetween(size_t begin, size_t end) {
  return ~BucketSet() >> (BucketSet().size() - (end - begin)) << begin;
}

bool HasUnsaved(const Partition& partition) { return UnsavedBound(partition) > 0; }

void BeginFlush(Partition& partition, uint64_t place) {
  Layers& layers = *partition.layers;
  EPOCHAL_CHECK(layers.lower.empty());
  Segments& segments = partition.segments;
  for (SegmentId id = 0; id < segments.id_limit(); ++id) {
    const Segment* segment = segments.Find(id);
    if (segment == nullptr || segment->doc_count == segment->ledger->saved_docs) continue;
    const HashSeeds seeds = SeedsOf(place, segment->name);
    const uint32_t docs = segment->doc_count;
    Ledger& ledger = segments.MutableLedger(id);
    ledger.seeds = seeds;
    ledger.saving_docs = docs;
    ledger.saving = {};
    ledger.restored_in_flush = false;
  }
  layers.lower =
      Cow<LowerMaps>::Make(LowerMaps{partition.keys.Emptied(), partition.previous.Emptied()});
  LowerMaps& lower = layers.lower.Mutable();
  std::swap(partition.keys, lower.keys);
  std::swap(partition.previous, lower.previous);
  layers.lower_stale = std::exchange(layers.stale, 0);
  layers.lookups_owed = 0;
  layers.flushing = true;
}

absl::StatusOr<Flushed> WriteFlush(const Partition& frozen, PieceSink& sink) {
  Flushed flushed;
  // Once half of the entries are new, writing them all costs less than the merge that it spares.
  flushed.whole =
      frozen.resident() && 2 * UnsavedBound(frozen) >= frozen.key_count + frozen.previous_count;
  flushed.shares.resize(frozen.segments.id_limit());
  const auto source = flushed.whole ? ScanScope::Source::kMemory : ScanScope::Source::kUnsaved;
  const auto count = [&](const ScannedEntry& each, const Location& row) {
    const Ledger& ledger = *frozen.segments[row.segment].ledger;
    if (row.doc < ledger.saved_docs) return;
    flushed.shares[row.segment].Count(1, ledger.seeds, each.role, each.entry.key(), row);
  };
  ASSIGN_OR_RETURN(flushed.piece, WritePiece(frozen, {.source = source}, sink, count));
  return flushed;
}

void EndFlush(Partition& partition, const Flushed& flushed, bool evict) {
  if (!partition.layers || !partition.layers->flushing) return;
  Layers& layers = *partition.layers;
  if (layers.IsResident()) layers.resident_end = PositionRange::kEnd;
  std::vector<Piece>& pieces = layers.pieces.Mutable();
  if (flushed.whole) pieces.clear();
  if (flushed.piece) pieces.insert(pieces.begin(), *flushed.piece);
  ChangeFlushedLedgers(partition.segments, [&flushed](SegmentId id, Ledger& ledger) {
    HashShare share = flushed.shares[id];
    if (ledger.restored_in_flush) share.Restore();
    ledger.saved.Add(share);
    ledger.saved.Add(ledger.saving);
    ledger.saved_docs = ledger.saving_docs;
  });
  if (!evict) return Thaw(partition);
  layers.flushing = layers.previous_resident = false;
  layers.lower = {};
  layers.resident_end = layers.lower_stale = layers.lookups_made = 0;
  ReclaimIds(partition);
}

void AbandonFlush(Partition& partition) {
  if (!partition.layers || !partition.layers->flushing) return;
  ChangeFlushedLedgers(partition.segments, [](SegmentId /*id*/, Ledger& ledger) {
    ledger.saving_docs = ledger.saved_docs;
  });
  Thaw(partition);
}

void Evict(Partition& partition) {
  partition.keys = partition.keys.Emptied();
  partition.previous = partition.previous.Emptied();
  partition.layers = {.pieces = Cow<std::vector<Piece>>::Make(*partition.layers->pieces),
                      .resident_end = 0};
  ReclaimIds(partition);
}

Partition OnlyPieces(const Partition& partition, std::vector<Piece> pieces) {
  Partition copy;
  copy.type = partition.type;
  copy.keys = partition.keys.Emptied();
  copy.segments = partition.segments;
  copy.layers = {.pieces = Cow<std::vector<Piece>>::Make(std::move(pieces)), .resident_end = 0};
  return copy;
}

absl::StatusOr<std::optional<Piece>> WriteMerge(const Partition& inputs, size_t begin, size_t end,
                                                PieceSink& sink) {
  return WritePiece(inputs, {.range = PositionRange::OfBuckets(begin, end)}, sink,
                    [](const ScannedEntry& /*each*/, const Location& /*row*/) {});
}

void EndMerge(Partition& partition, std::span<const Piece> inputs, const BucketSet& buckets,
              const std::optional<Piece>& merged) {
  if (!partition.layers) return;
  const auto is_input = [inputs](const Piece& piece) {
    return std::ranges::find(inputs, piece.stored, &Piece::stored) != inputs.end();
  };
  if (std::ranges::count_if(*partition.layers->pieces, is_input) != std::ssize(inputs)) return;
  std::vector<Piece> after;
  bool placed = !merged;
  for (Piece piece : *partition.layers->pieces) {
    if (is_input(piece)) {
      if (!std::exchange(placed, true)) after.push_back(*merged);
      piece.buckets &= ~buckets;
    }
    if (piece.buckets.any()) after.push_back(std::move(piece));
  }
  partition.layers->pieces = Cow<std::vector<Piece>>::Make(std::move(after));
  ReclaimIds(partition);
}

}  // namespace epochal::state
