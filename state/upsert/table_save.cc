#include "state/upsert/layers/flush.h"
#include "state/upsert/layers/page_packer.h"
#include "state/upsert/table_image.h"

namespace epochal::state {
namespace {

using schema::Fill;
using schema::TextOf;

void SetDigest(const SparseDigest& digest, wire::ImageDigest::Builder out) {
  if (!digest.buckets.empty()) out.setBuckets({digest.buckets.data(), digest.buckets.size()});
  Fill(out.initWords(digest.words.size()), digest.words);
  out.setEntries(digest.entries);
}

void SetDocs(const DocSet& docs, wire::ImageDocs::Builder out) {
  const Cow<DocBitmap> bitmap = docs.Flattened();
  Fill(out.initBlocks(bitmap->blocks().size()), bitmap->blocks());
  Fill(out.initWords(bitmap->words().size()), bitmap->words());
}

void SetShape(const PageShape& shape, wire::ImagePage::Builder out) {
  out.setPrefix(shape.prefix);
  out.setDepth(shape.depth);
  out.setShift(shape.shift);
  out.setGroups(shape.groups);
  out.setCapacity(shape.capacity);
  out.setUsedSlots(shape.used_slots);
  out.setKeys(shape.keys);
  out.setLiveBytes(shape.live_bytes);
}

void SetPiece(const Piece& piece, wire::ImagePiece::Builder out) {
  out.setRunIndex(piece.stored->run().index);
  out.setRunId(piece.stored->run().id);
  out.setDirectoryOffset(piece.stored->directory().offset);
  out.setDirectorySize(piece.stored->directory().size);
  out.setEntries(piece.entries);
  out.setBytes(piece.bytes);
  out.setWrittenBuckets(piece.written_buckets);
  auto buckets = out.initBuckets(piece.buckets.size() / 64);
  for (unsigned i = 0; i < buckets.size(); ++i) {
    buckets.set(i, (piece.buckets >> (size_t{64} * i) & BucketSet(UINT64_MAX)).to_ullong());
  }
  out.setFloor(piece.floors.any);
  out.setTombstoneFloor(piece.floors.tombstone);
  Fill(out.initSegments(piece.segments->size()), *piece.segments);
}

void SetLedger(const Segment& segment, wire::ImageLedger::Builder out) {
  const Ledger& ledger = *segment.ledger;
  if (ledger.expired.size() > 0) SetDocs(ledger.expired, out.initExpired());
  if (ledger.digest->entries > 0) SetDigest(SparseDigest::Of(*ledger.digest), out.initDigest());
  const auto& [docs, tombstones, digest] = ledger.remembered;
  if (docs.size() > 0) SetDocs(docs, out.initRemembered());
  if (tombstones.size() > 0) SetDocs(tombstones, out.initRememberedTombstones());
  if (digest->entries > 0) SetDigest(SparseDigest::Of(*digest), out.initRememberedDigest());
  out.setHashShare(ledger.saved.sums[0]);
  out.setOutgoingHashShare(ledger.saved.sums[1]);
  out.setHashGain(ledger.saved.gains[0]);
  out.setOutgoingHashGain(ledger.saved.gains[1]);
  out.setValidFingerprint(segment.valid.Fingerprint());
}

void SetSegment(SegmentId id, const Segment& segment, wire::ImageSegment::Builder out) {
  out.setName(TextOf(segment.name));
  out.setId(id);
  out.setState(static_cast<wire::ImageSegment::State>(segment.state));
  out.setSequence(segment.sequence);
  out.setDocCount(segment.doc_count);
  out.setKeyCount(segment.key_count);
  out.setStartOffset(segment.start_offset);
  out.setOffset(segment.offset);
  SetDocs(segment.valid, out.initValid());
  SetDocs(segment.tombstones, out.initTombstones());
  out.setNext(static_cast<wire::Next>(segment.next));
  out.setOutgoing(segment.outgoing);
  out.setPreviousCount(segment.previous_count);
  SaveAttributes(segment.attributes, out);
}

void SetReport(const KeptReport& report, wire::ImageReport::Builder out) {
  out.setIndex(report.index);
  if (report.consuming) {
    out.setConsumingSegment(TextOf(report.consuming->segment));
    out.setStartOffset(report.consuming->start_offset);
    out.setOffset(report.consuming->offset);
  }
  SetDigest(report.digest, out.initDigest());
  auto next = report.segments.begin();
  for (auto segment : out.initSegments(report.segments.size())) {
    const auto& [name, docs] = *next;
    schema::CopyText(name, segment.initName(name.text().size()));
    segment.setValidDocCount(docs.count);
    segment.setFingerprint(docs.fingerprint);
    ++next;
  }
  out.setStable(report.stable);
  if (report.committing.empty()) return;
  auto committing = out.initCommitting(report.committing.size());
  unsigned at = 0;
  for (const auto& [name, offset] : report.committing) {
    committing[at].setName(TextOf(name));
    committing[at++].setOffset(offset);
  }
}

// The pages that hold a partition's entries of one role: its own, or else ones that are made for
// this.
class PagesToSave {
 public:
  PagesToSave() = default;

  PagesToSave(const Partition& partition, Role role) {
    const KeyMap& map = role == Role::kCurrent ? partition.keys : partition.previous;
    if (partition.is_flat() || map.page_count() == 0) {
      own_ = map.pages();
      for (const Page* page : own_) shapes_.push_back(page->shape());
      return;
    }
    // The shapes are stored before the pages, so each page is made twice.
    const auto packer = std::make_shared<PagePacker>(partition, role);
    for (uint64_t at = 0; at < PositionRange::kEnd; at = shapes_.back().end()) {
      const Cow<Page> page = packer->PageAt(at);
      shapes_.push_back(page->shape());
      lazy_.push_back({page->bytes().size(), [packer, at] { return packer->PageAt(at); }});
    }
  }

  size_t size() const { return shapes_.size(); }

  void SetShapes(capnp::List<wire::ImagePage>::Builder out) const {
    for (unsigned i = 0; i < out.size(); ++i) SetShape(shapes_[i], out[i]);
  }

  void Put(const std::string& parent, Saver& saver) const {
    for (size_t i = 0; i < size(); ++i) {
      const std::string key = Saver::Key(parent, shapes_[i].prefix);
      lazy_.empty() ? saver.Put(key, *own_[i]) : saver.Put(key, lazy_[i]);
    }
  }

 private:
  std::vector<PageShape> shapes_;
  std::vector<const Page*> own_;
  std::vector<LazyPage> lazy_;
};

void SavePartition(const std::string& key, uint32_t number, const Partition& partition,
                   Saver& saver) {
  const bool as_pieces = saver.form() == KeysAs::kPieces && partition.has_pieces();
  EPOCHAL_CHECK(!as_pieces || !HasUnsaved(partition));
  const auto pages = as_pieces ? PagesToSave() : PagesToSave(partition, Role::kCurrent);
  const auto previous = as_pieces ? PagesToSave() : PagesToSave(partition, Role::kPrevious);
  saver.Put(key, [&](EntryBuilder entry) {
    auto out = entry.initPartition();
    out.setNumber(number);
    if (partition.watermark) out.initWatermark().setValue(*partition.watermark);
    if (partition.sealed_watermark) out.initSealedWatermark().setValue(*partition.sealed_watermark);
    if (partition.sealed_offset) out.initSealedOffset().setValue(*partition.sealed_offset);
    out.setOutOfOrder(partition.out_of_order);
    out.setReverted(partition.reverted);
    out.setInconsistent(partition.inconsistent);
    SetDigest(SparseDigest::Of(*partition.digest), out.initDigest());
    if (pages.size() > 0) pages.SetShapes(out.initPages(pages.size()));
    if (previous.size() > 0) previous.SetShapes(out.initPreviousPages(previous.size()));
    if (!as_pieces) return;
    auto next = partition.layers->pieces->begin();
    for (auto piece : out.initPieces(partition.layers->pieces->size())) SetPiece(*next++, piece);
  });
  pages.Put(key + "/page", saver);
  previous.Put(key + "/previous", saver);
  for (size_t i = 0; i < partition.reports.size(); ++i) {
    saver.Put(Saver::Key(key + "/report", i),
              [&](EntryBuilder out) { SetReport(*partition.reports[i], out.initReport()); });
  }
  for (SegmentId id = 0; id < partition.segments.id_limit(); ++id) {
    if (!partition.segments.Has(id)) continue;
    saver.Put(Saver::Key(key + "/segment", id), [&](EntryBuilder entry) {
      auto out = entry.initSegment();
      SetSegment(id, partition.segments[id], out);
      if (as_pieces) SetLedger(partition.segments[id], out.initLedger());
    });
  }
}

}  // namespace

void SaveTable(const std::string& key, const std::string& name, const Table& table, Saver& saver) {
  saver.Put(key, [&](EntryBuilder entry) {
    auto out = entry.initTable();
    out.setName(TextOf(name));
    const TableConfig& config = table.config;
    out.setComparisonType(static_cast<wire::ComparisonType>(config.comparison_type));
    out.setSnapshotMetadata(config.snapshot_metadata);
    out.setUpsert(static_cast<wire::UpsertMode>(config.upsert));
    out.setDropOutOfOrder(config.drop_out_of_order);
    out.setRewindable(config.rewindable);
    out.setConsistency(static_cast<wire::Consistency>(config.consistency));
    out.setReplication(config.replication);
    out.setParallel(static_cast<wire::Parallel>(config.parallel));
    out.setMetadataTtl(config.metadata_ttl);
    out.setDeletedKeysTtl(config.deleted_keys_ttl);
    out.setHealth(static_cast<wire::ImageTable::Health>(table.health));
    if (!table.failed_segment.empty()) out.setFailedSegment(TextOf(table.failed_segment));
    SaveAttributes(table.attributes, out);
  });
  for (const auto& [number, partition] : table.partitions) {
    SavePartition(Saver::Key(key, number), number, *partition, saver);
  }
}

}  // namespace epochal::state
