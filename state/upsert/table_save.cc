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

void SetShapes(const std::vector<const Page*>& pages, capnp::List<wire::ImagePage>::Builder out) {
  for (unsigned i = 0; i < out.size(); ++i) SetShape(pages[i]->shape(), out[i]);
}

void PutPages(const std::string& key, const std::vector<const Page*>& pages, Saver& saver) {
  for (const Page* page : pages) saver.Put(Saver::Key(key, page->shape().prefix), *page);
}

void SavePartition(const std::string& key, uint32_t number, const Partition& partition,
                   Saver& saver) {
  const std::vector<const Page*> pages = partition.keys.pages();
  const std::vector<const Page*> previous = partition.previous.pages();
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
    SetShapes(pages, out.initPages(pages.size()));
    if (!previous.empty()) SetShapes(previous, out.initPreviousPages(previous.size()));
  });
  PutPages(key + "/page", pages, saver);
  PutPages(key + "/previous", previous, saver);
  for (size_t i = 0; i < partition.reports.size(); ++i) {
    saver.Put(Saver::Key(key + "/report", i),
              [&](EntryBuilder out) { SetReport(*partition.reports[i], out.initReport()); });
  }
  for (SegmentId id = 0; id < partition.segments.id_limit(); ++id) {
    if (!partition.segments.Has(id)) continue;
    saver.Put(Saver::Key(key + "/segment", id),
              [&](EntryBuilder out) { SetSegment(id, partition.segments[id], out.initSegment()); });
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
