#include "state/upsert/table_image.h"

namespace epochal::state {
namespace {

using schema::SpanOf;
using schema::ViewOf;

KeyDigest DigestOf(wire::ImageDigest::Reader stored) {
  const auto buckets = stored.getBuckets();
  const auto words = SpanOf<uint64_t>(stored.getWords());
  Expect(buckets.size() == words.size(), "a digest is malformed");
  KeyDigest digest;
  for (size_t i = 0; i < words.size(); ++i) digest.buckets[buckets[i]] = words[i];
  digest.entries = stored.getEntries();
  return digest;
}

DocSet DocsOf(wire::ImageDocs::Reader stored) {
  auto docs =
      DocSet::From(SpanOf<uint32_t>(stored.getBlocks()), SpanOf<uint64_t>(stored.getWords()));
  Expect(docs.has_value(), "a bitmap is malformed");
  return *std::move(docs);
}

PageShape ShapeOf(wire::ImagePage::Reader stored) {
  return {stored.getPrefix(),   stored.getDepth(),     stored.getShift(), stored.getGroups(),
          stored.getCapacity(), stored.getUsedSlots(), stored.getKeys(),  stored.getLiveBytes()};
}

}  // namespace

bool TableLoader::Add(wire::ImageEntry::Reader entry) {
  using Kind = wire::ImageEntry;
  // clang-format off
  switch (entry.which()) {
    case Kind::TABLE:     AddTable(entry.getTable()); break;
    case Kind::PARTITION: AddPartition(entry.getPartition()); break;
    case Kind::SEGMENT:   AddSegment(entry.getSegment()); break;
    case Kind::REPORT:    AddReport(entry.getReport()); break;
    default:              return false;
  }
  // clang-format on
  return true;
}

void TableLoader::AddTable(wire::ImageTable::Reader stored) {
  table_ = &AddLast(state_.tables, ViewOf(stored.getName())).Mutable();
  partition_ = nullptr;
  table_->type = EnumOf(stored.getComparisonType(), ComparisonType::kString);
  table_->snapshot_metadata = stored.getSnapshotMetadata();
  table_->health = EnumOf(stored.getHealth(), Health::kFailed);
  table_->failed_segment = ViewOf(stored.getFailedSegment());
}

void TableLoader::AddPartition(wire::ImagePartition::Reader stored) {
  Table& table = Parent(table_);
  partition_ = &AddLast(table.partitions, stored.getNumber()).Mutable();
  *partition_ = NewPartition(table, state_.key_seed);
  partition_->watermark = schema::NumberIf(stored.hasWatermark(), stored.getWatermark());
  partition_->out_of_order = stored.getOutOfOrder();
  if (table.snapshot_metadata) partition_->digest.Mutable() = DigestOf(stored.getDigest());

  const bool strings = table.type == ComparisonType::kString;
  std::vector<Cow<Page>> pages;
  for (const auto shape : stored.getPages()) {
    pages.push_back(Cow<Page>::Make(ShapeOf(shape), strings, next_(), source_));
  }
  partition_->keys = KeyMap(strings, state_.key_seed, std::move(pages));
}

void TableLoader::AddSegment(wire::ImageSegment::Reader stored) {
  Segments& segments = Parent(partition_).segments;
  Segment segment{.name = std::string(ViewOf(stored.getName())),
                  .state = EnumOf(stored.getState(), SegmentState::kConsuming),
                  .sequence = stored.getSequence(),
                  .start_offset = stored.getStartOffset(),
                  .offset = stored.getOffset(),
                  .doc_count = stored.getDocCount(),
                  .key_count = stored.getKeyCount(),
                  .valid = DocsOf(stored.getValid()),
                  .tombstones = DocsOf(stored.getTombstones())};
  Expect(stored.getId() >= segments.id_limit() && stored.getId() <= kMaxSegments &&
             segments.by_name().Find(segment.name) == nullptr && segment.doc_count <= kMaxCount,
         "a segment is repeated or malformed");
  segments.AddAt(stored.getId(), std::move(segment));
}

void TableLoader::AddReport(wire::ImageReport::Reader stored) {
  auto report = std::make_shared<Report>();
  report->index = stored.getIndex();
  if (stored.hasConsumingSegment()) {
    report->consuming = {std::string(ViewOf(stored.getConsumingSegment())), stored.getStartOffset(),
                         stored.getOffset()};
  }
  report->digest = DigestOf(stored.getDigest());
  for (const auto segment : stored.getSegments()) {
    report->segments.push_back({std::string(ViewOf(segment.getName())), segment.getValidDocCount(),
                                segment.getFingerprint()});
  }
  Parent(partition_).reports.push_back(std::move(report));
}

}  // namespace epochal::state
