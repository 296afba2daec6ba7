#include "state/state_hash.h"
#include "state/upsert/layers/settle.h"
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

DocSet DocsOf(wire::ImageDocs::Reader stored, uint64_t fingerprint = 0) {
  auto docs =
      DocBitmap::From(SpanOf<uint32_t>(stored.getBlocks()), SpanOf<uint64_t>(stored.getWords()));
  Expect(docs.has_value(), "a bitmap is malformed");
  return DocSet(*std::move(docs), fingerprint);
}

Ledger LedgerOf(wire::ImageLedger::Reader stored, uint32_t doc_count, HashSeeds seeds) {
  Ledger ledger{
      .saved_docs = doc_count,
      .saving_docs = doc_count,
      .seeds = seeds,
      .saved = {{stored.getHashShare(), stored.getOutgoingHashShare()},
                {stored.getHashGain(), stored.getOutgoingHashGain()}},
      .expired = DocsOf(stored.getExpired()),
      .remembered = {DocsOf(stored.getRemembered()), DocsOf(stored.getRememberedTombstones())}};
  if (stored.hasDigest()) ledger.digest.Mutable() = DigestOf(stored.getDigest());
  if (stored.hasRememberedDigest()) {
    ledger.remembered.digest.Mutable() = DigestOf(stored.getRememberedDigest());
  }
  return ledger;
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
  EndPartition();
  table_name_ = ViewOf(stored.getName());
  table_ = &AddLast(state_.tables, table_name_).Mutable();
  table_->config = ConfigOf(stored, stored.getParallel());
  EnumOf(stored.getComparisonType(), ComparisonType::kString);
  EnumOf(stored.getUpsert(), UpsertMode::kPartial);
  EnumOf(stored.getConsistency(), Consistency::kUnsafe);
  EnumOf(stored.getParallel(), Parallel::kDisallowAlways);
  table_->health = EnumOf(stored.getHealth(), Health::kRebuilding);
  table_->failed_segment = ViewOf(stored.getFailedSegment());
  table_->attributes = WithAttributes(stored.getAttributes());
}

void TableLoader::AddPartition(wire::ImagePartition::Reader stored) {
  EndPartition();
  Table& table = Parent(table_);
  place_ = PlaceHash(table_name_, stored.getNumber());
  partition_ = &AddLast(table.partitions, stored.getNumber()).Mutable();
  *partition_ = NewPartition(table.config, state_.key_seed, state_.page_memory);
  partition_->watermark = schema::NumberIf(stored.hasWatermark(), stored.getWatermark());
  partition_->sealed_watermark =
      schema::NumberIf(stored.hasSealedWatermark(), stored.getSealedWatermark());
  partition_->sealed_offset = schema::NumberIf(stored.hasSealedOffset(), stored.getSealedOffset());
  partition_->out_of_order = stored.getOutOfOrder();
  partition_->reverted = stored.getReverted();
  partition_->inconsistent = stored.getInconsistent();
  if (partition_->keeps_digest) partition_->digest.Mutable() = DigestOf(stored.getDigest());
  if (stored.getPieces().size() > 0) {
    partition_->layers = {.resident_end = 0};
    for (const auto piece : stored.getPieces())
      partition_->layers->pieces.Mutable().push_back(PieceOf(piece));
    return;
  }
  partition_->keys = MapPages(stored.getPages());
  if (table.config.keeps_previous()) partition_->previous = MapPages(stored.getPreviousPages());
}

void TableLoader::EndPartition() {
  Partition* partition = std::exchange(partition_, nullptr);
  if (partition == nullptr || !partition->layered()) return;
  size_t words = 0;
  for (const Piece& piece : *partition->layers->pieces)
    words = std::max(words, piece.segments->size());
  partition->segments.RetireUnused(std::min<size_t>(64 * words, kSegmentIdLimit));
  ReclaimIds(*partition);
}

Piece TableLoader::PieceOf(wire::ImagePiece::Reader stored) const {
  const auto buckets = SpanOf<uint64_t>(stored.getBuckets());
  const auto segments = SpanOf<uint64_t>(stored.getSegments());
  Piece piece{.entries = stored.getEntries(),
              .bytes = stored.getBytes(),
              .written_buckets = stored.getWrittenBuckets(),
              .floors = {stored.getFloor(), stored.getTombstoneFloor()},
              .segments = Cow<std::vector<uint64_t>>::Make(segments.begin(), segments.end())};
  for (size_t i = 0; i < buckets.size(); ++i) piece.buckets |= BucketSet(buckets[i]) << (64 * i);
  if (open_piece_) {
    piece.stored = open_piece_({stored.getRunIndex(), stored.getRunId()},
                               {stored.getDirectoryOffset(), stored.getDirectorySize()});
  }
  Expect(piece.stored != nullptr && piece.buckets.any() &&
             piece.buckets.count() <= piece.written_buckets,
         "a piece of a run is malformed");
  return piece;
}

KeyMap TableLoader::MapPages(capnp::List<wire::ImagePage>::Reader shapes) {
  const bool strings = partition_->type == ComparisonType::kString;
  std::vector<Cow<Page>> pages;
  for (const auto shape : shapes)
    pages.push_back(Cow<Page>::Make(ShapeOf(shape), strings, next_(), source_));
  return {strings, state_.key_seed, std::move(pages)};
}

void TableLoader::AddSegment(wire::ImageSegment::Reader stored) {
  Segments& segments = Parent(partition_).segments;
  Segment segment{.name = std::string(ViewOf(stored.getName())),
                  .state = EnumOf(stored.getState(), SegmentState::kLoading),
                  .sequence = stored.getSequence(),
                  .outgoing = stored.getOutgoing(),
                  .next = EnumOf(stored.getNext(), Next::kDownload),
                  .start_offset = stored.getStartOffset(),
                  .offset = stored.getOffset(),
                  .doc_count = stored.getDocCount(),
                  .key_count = stored.getKeyCount(),
                  .previous_count = stored.getPreviousCount(),
                  .valid = DocsOf(stored.getValid(), stored.getLedger().getValidFingerprint()),
                  .tombstones = DocsOf(stored.getTombstones()),
                  .attributes = WithAttributes(stored.getAttributes())};
  const bool loading = segment.state == SegmentState::kLoading;
  const bool repeated = segment.outgoing ? loading || segments.outgoing()
                                         : segments.by_name().Find(segment.name) != nullptr;
  Expect(stored.getId() >= segments.id_limit() && stored.getId() < kSegmentIdLimit && !repeated &&
             !(loading && segments.loading()) && segment.doc_count <= kMaxCount,
         "a segment is repeated or malformed");
  Expect(stored.hasLedger() == partition_->layered(),
         "a segment's ledger is missing or out of place");
  if (stored.hasLedger()) {
    segment.ledger.Mutable() =
        LedgerOf(stored.getLedger(), segment.doc_count, SeedsOf(place_, segment.name));
  }
  partition_->key_count += segment.key_count;
  partition_->previous_count += segment.previous_count;
  segments.AddAt(stored.getId(), std::move(segment));
}

void TableLoader::AddReport(wire::ImageReport::Reader stored) {
  KeptReport report{.index = stored.getIndex(),
                    .digest = SparseDigest::Of(DigestOf(stored.getDigest())),
                    .stable = stored.getStable()};
  if (stored.hasConsumingSegment()) {
    report.consuming = {std::string(ViewOf(stored.getConsumingSegment())), stored.getStartOffset(),
                        stored.getOffset()};
  }
  auto& reports = Parent(partition_).reports;
  const SealedSummaries before = reports.empty() ? SealedSummaries() : reports.back()->segments;
  auto shared = before.begin();
  for (const auto segment : stored.getSegments()) {
    // Reports name much the same segments, so each takes its names from the one before.
    const std::string_view text = ViewOf(segment.getName());
    while (shared != before.end() && (*shared).first < text) ++shared;
    const bool known = shared != before.end() && (*shared).first == text;
    AddLast(report.segments, known ? (*shared).first : Name(text)) = {segment.getValidDocCount(),
                                                                      segment.getFingerprint()};
  }
  for (const auto segment : stored.getCommitting()) {
    report.committing.emplace(ViewOf(segment.getName()), segment.getOffset());
  }
  reports.push_back(Cow<KeptReport>::Make(std::move(report)));
}

}  // namespace epochal::state
