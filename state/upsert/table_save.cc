#include "state/upsert/table_image.h"

namespace epochal::state {
namespace {

using schema::Fill;
using schema::TextOf;

void SetDigest(const KeyDigest& digest, wire::ImageDigest::Builder out) {
  std::string buckets;
  std::vector<uint64_t> words;
  for (size_t i = 0; i < digest.buckets.size(); ++i) {
    if (digest.buckets[i] == 0) continue;
    buckets += static_cast<char>(i);
    words.push_back(digest.buckets[i]);
  }
  if (!buckets.empty()) out.setBuckets(schema::DataOf(buckets));
  Fill(out.initWords(words.size()), words);
  out.setEntries(digest.entries);
}

void SetDocs(const DocSet& docs, wire::ImageDocs::Builder out) {
  Fill(out.initBlocks(docs.blocks().size()), docs.blocks());
  Fill(out.initWords(docs.words().size()), docs.words());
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
}

void SetReport(const Report& report, wire::ImageReport::Builder out) {
  out.setIndex(report.index);
  if (report.consuming) {
    out.setConsumingSegment(TextOf(report.consuming->segment));
    out.setStartOffset(report.consuming->start_offset);
    out.setOffset(report.consuming->offset);
  }
  SetDigest(report.digest, out.initDigest());
  auto segments = out.initSegments(report.segments.size());
  for (unsigned i = 0; i < segments.size(); ++i) {
    segments[i].setName(TextOf(report.segments[i].name));
    segments[i].setValidDocCount(report.segments[i].valid_doc_count);
    segments[i].setFingerprint(report.segments[i].fingerprint);
  }
}

void SavePartition(const std::string& key, uint32_t number, const Partition& partition,
                   Saver& saver) {
  const std::vector<const Page*> pages = partition.keys.pages();
  saver.Put(key, [&](EntryBuilder entry) {
    auto out = entry.initPartition();
    out.setNumber(number);
    if (partition.watermark) out.initWatermark().setValue(*partition.watermark);
    out.setOutOfOrder(partition.out_of_order);
    SetDigest(*partition.digest, out.initDigest());
    auto shapes = out.initPages(pages.size());
    for (unsigned i = 0; i < shapes.size(); ++i) SetShape(pages[i]->shape(), shapes[i]);
  });
  for (const Page* page : pages) saver.Put(Saver::Key(key + "/page", page->shape().prefix), *page);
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
    out.setComparisonType(static_cast<wire::ComparisonType>(table.type));
    out.setSnapshotMetadata(table.snapshot_metadata);
    out.setHealth(static_cast<wire::ImageTable::Health>(table.health));
    if (!table.failed_segment.empty()) out.setFailedSegment(TextOf(table.failed_segment));
  });
  for (const auto& [number, partition] : table.partitions) {
    SavePartition(Saver::Key(key, number), number, *partition, saver);
  }
}

}  // namespace epochal::state
