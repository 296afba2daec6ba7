#include "state/upsert/handlers/release.h"

#include "state/upsert/handlers/removal.h"
#include "state/upsert/layers/settle.h"

namespace epochal::state {
namespace {

// Removes the doomed copies' keys, and then calls `dispose` with each copy. Returns how many keys
// had a previous location.
template <typename Dispose>
uint64_t RemoveKeysOf(Partition& partition, Doomed doomed, bool revert, KeysReleased& result,
                      Context& context, const Dispose& dispose) {
  const uint64_t keys = doomed.Sum(partition.segments, &Segment::key_count);
  const uint64_t entries = keys + doomed.Sum(partition.segments, &Segment::previous_count);
  const uint64_t had_previous = partition.layered()
                                    ? RemoveFromLayers(partition, doomed, revert, context)
                                    : RemoveFromMaps(partition, doomed, revert, context);
  const uint64_t reverted = revert ? had_previous : 0;
  result.reverted += reverted;
  result.removed += keys - reverted;
  for (const SegmentId id : doomed.ids) {
    if (DocLog* log = context.docs()) log->RemovedAll(partition.segments, id);
    dispose(id);
  }
  if (partition.layered() && entries > 0)
    context.scanned_bytes += NoteStale(partition, entries + had_previous);
  return had_previous;
}

// Whether any layer may still have an entry of this copy, even one that is gone.
bool MayBeNamed(const Partition& partition, const Segment& segment) {
  return partition.layered() && (segment.key_count > 0 || segment.previous_count > 0 ||
                                 segment.ledger->saving_docs > 0 || !partition.layers->IsExact());
}

}  // namespace

void Release(Partition& partition, const TableConfig& config, SegmentId id, KeysReleased& result,
             Context& context) {
  Segments& segments = partition.segments;
  const bool both = segments.loading() == id && segments.outgoing();
  const std::array ids = {id, segments.outgoing().value_or(id)};
  const bool revert = Reverts(config, context.state.level);
  const uint64_t had_previous = RemoveKeysOf(
      partition, {std::span(ids).first(both ? 2 : 1)}, revert, result, context,
      [&](SegmentId copy) {
        MayBeNamed(partition, segments[copy]) ? segments.Retire(copy) : segments.Remove(copy);
      });
  if (revert) {
    partition.reverted += had_previous;
  } else if (config.order_sensitive()) {
    partition.inconsistent += had_previous;
    result.inconsistent += had_previous;
  }
}

void RewindMutable(Partition& partition, KeysReleased& result, Context& context) {
  Segments& segments = partition.segments;
  const std::vector<SegmentId> ids = segments.mutable_ids();
  RemoveKeysOf(partition, {ids}, /*revert=*/true, result, context, [&](SegmentId id) {
    // The docs will be given out again, and the old entries must not pass for theirs.
    if (segments[id].doc_count > 0 && MayBeNamed(partition, segments[id]))
      id = segments.Renumber(id);
    Segment& segment = segments.Mutable(id);
    segment.offset = segment.start_offset;
    segment.doc_count = segment.key_count = 0;
    segment.valid = segment.tombstones = DocSet();
    segment.ledger = {};
  });
}

uint64_t Sweep(Partition& partition, const TableConfig& config, std::optional<uint64_t> watermark,
               Context& context) {
  if (!watermark || (config.metadata_ttl == 0 && config.deleted_keys_ttl == 0)) return 0;
  const Expiry expiry{partition.type, *watermark, config.metadata_ttl, config.deleted_keys_ttl};
  if (partition.floors && !expiry.MayRemove(*partition.floors)) return 0;
  const uint64_t keys = partition.key_count;
  const uint64_t previous = partition.previous_count;
  partition.layered() ? SweepLayers(partition, expiry, context)
                      : SweepMaps(partition, expiry, context);
  const uint64_t removed = keys - partition.key_count;
  context.scanned_bytes += removed * kScanPerRemoval;
  if (partition.layered() && removed > 0) {
    context.scanned_bytes += NoteStale(partition, removed + previous - partition.previous_count);
  }
  return removed;
}

}  // namespace epochal::state
