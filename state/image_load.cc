#include <stdexcept>

#include "schema/fail.h"
#include "schema/image.capnp.h"
#include "schema/wire.h"
#include "state/image_values.h"
#include "state/stored_message.h"

namespace epochal::state {
namespace {

using schema::SpanOf;
using schema::ViewOf;

// Cap'n Proto's getters throw on bad bytes, so the checks beside them do the same.
void Require(bool condition, const char* complaint) {
  if (!condition) throw std::runtime_error(complaint);
}

template <typename Enum, typename Stored>
Enum EnumOf(Stored stored, Enum last) {
  Require(static_cast<uint16_t>(stored) <= static_cast<uint16_t>(last), "a choice is unknown");
  return static_cast<Enum>(stored);
}

// Entries come in order, so one that does not is repeated or misplaced.
template <typename Key, typename Value, typename K>
Value& AddLast(CowMap<Key, Value>& map, const K& key) {
  Require(map.empty() || map.back().first < key, "names are out of order");
  return map[key];
}

KeyDigest DigestOf(wire::ImageDigest::Reader stored) {
  const auto buckets = stored.getBuckets();
  const auto words = SpanOf<uint64_t>(stored.getWords());
  Require(buckets.size() == words.size(), "a digest is malformed");
  KeyDigest digest;
  for (size_t i = 0; i < words.size(); ++i) digest.buckets[buckets[i]] = words[i];
  digest.entries = stored.getEntries();
  return digest;
}

DocSet DocsOf(wire::ImageDocs::Reader stored) {
  auto docs =
      DocSet::From(SpanOf<uint32_t>(stored.getBlocks()), SpanOf<uint64_t>(stored.getWords()));
  Require(docs.has_value(), "a bitmap is malformed");
  return *std::move(docs);
}

PageShape ShapeOf(wire::ImagePage::Reader stored) {
  return {stored.getPrefix(),   stored.getDepth(),     stored.getShift(), stored.getGroups(),
          stored.getCapacity(), stored.getUsedSlots(), stored.getKeys(),  stored.getLiveBytes()};
}

class Loader {
 public:
  Loader(const ImageCursor& next, std::shared_ptr<const PageSource> source)
      : next_(next), source_(std::move(source)) {}

  State Load() {
    StoredMessage first(Next());
    const auto root = first.Get<wire::ImageEntry>();
    Require(root.isRoot(), "the root is missing");
    state_.key_seed = root.getRoot().getKeySeed();
    while (const std::optional<std::string_view> value = next_()) {
      StoredMessage message(*value);
      Add(message.Get<wire::ImageEntry>());
    }
    return std::move(state_);
  }

 private:
  std::string_view Next() const {
    const std::optional<std::string_view> value = next_();
    Require(value && value->size() >= sizeof(uint64_t), "a value is missing");
    return *value;
  }

  template <typename T>
  static T& Parent(T* parent) {
    Require(parent != nullptr, "a value belongs to nothing");
    return *parent;
  }

  void Add(wire::ImageEntry::Reader entry) {
    using Kind = wire::ImageEntry;
    // clang-format off
    switch (entry.which()) {
      case Kind::VIEW:            return AddView(entry.getView());
      case Kind::VIEW_PARTITIONS: return AddViewPartitions(entry.getViewPartitions());
      case Kind::TASKS:           return AddTasks(entry.getTasks());
      case Kind::TABLE:           return AddTable(entry.getTable());
      case Kind::PARTITION:       return AddPartition(entry.getPartition());
      case Kind::SEGMENT:         return AddSegment(entry.getSegment());
      case Kind::REPORT:          return AddReport(entry.getReport());
      default:                    return Require(false, "a value is of an unknown kind");
    }
    // clang-format on
  }

  void AddView(wire::ImageView::Reader stored) {
    view_ = &AddLast(state_.views, ViewOf(stored.getName())).Mutable();
    view_->ivm = stored.getIvm();
    view_->task_history = stored.getTaskHistory();
  }

  void AddViewPartitions(capnp::List<wire::ImageViewPartition>::Reader list) {
    for (const auto stored : list) {
      AddLast(Parent(view_).partitions, ViewOf(stored.getName())) = {stored.getRefreshEpoch(),
                                                                     stored.getLatestEpoch()};
    }
  }

  void AddTasks(capnp::List<wire::Task>::Reader list) {
    View& view = Parent(view_);
    for (const auto stored : list) {
      Task task = schema::TaskOf(stored);
      task.status = EnumOf(task.status, TaskStatus::kCancelled);
      Require(!view.history.Has(task.id), "a task is repeated");
      view.history.Append(std::move(task), view.task_history);
    }
  }

  void AddTable(wire::ImageTable::Reader stored) {
    table_ = &AddLast(state_.tables, ViewOf(stored.getName())).Mutable();
    partition_ = nullptr;
    table_->type = EnumOf(stored.getComparisonType(), ComparisonType::kString);
    table_->snapshot_metadata = stored.getSnapshotMetadata();
    table_->health = EnumOf(stored.getHealth(), Health::kFailed);
    table_->failed_segment = ViewOf(stored.getFailedSegment());
  }

  void AddPartition(wire::ImagePartition::Reader stored) {
    Table& table = Parent(table_);
    partition_ = &AddLast(table.partitions, stored.getNumber()).Mutable();
    *partition_ = NewPartition(table, state_.key_seed);
    partition_->watermark = schema::NumberIf(stored.hasWatermark(), stored.getWatermark());
    partition_->out_of_order = stored.getOutOfOrder();
    if (table.snapshot_metadata) partition_->digest.Mutable() = DigestOf(stored.getDigest());

    const bool strings = table.type == ComparisonType::kString;
    std::vector<Cow<Page>> pages;
    for (const auto shape : stored.getPages()) {
      pages.push_back(Cow<Page>::Make(ShapeOf(shape), strings, Next(), source_));
    }
    partition_->keys = KeyMap(strings, state_.key_seed, std::move(pages));
  }

  void AddSegment(wire::ImageSegment::Reader stored) {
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
    Require(stored.getId() >= segments.id_limit() && stored.getId() <= kMaxSegments &&
                segments.by_name().Find(segment.name) == nullptr && segment.doc_count <= kMaxCount,
            "a segment is repeated or malformed");
    segments.AddAt(stored.getId(), std::move(segment));
  }

  void AddReport(wire::ImageReport::Reader stored) {
    auto report = std::make_shared<Report>();
    report->index = stored.getIndex();
    if (stored.hasConsumingSegment()) {
      report->consuming = {std::string(ViewOf(stored.getConsumingSegment())),
                           stored.getStartOffset(), stored.getOffset()};
    }
    report->digest = DigestOf(stored.getDigest());
    for (const auto segment : stored.getSegments()) {
      report->segments.push_back({std::string(ViewOf(segment.getName())),
                                  segment.getValidDocCount(), segment.getFingerprint()});
    }
    Parent(partition_).reports.push_back(std::move(report));
  }

  const ImageCursor& next_;
  const std::shared_ptr<const PageSource> source_;
  State state_;
  // What the next values belong to.
  View* view_ = nullptr;
  Table* table_ = nullptr;
  Partition* partition_ = nullptr;
};

}  // namespace

absl::StatusOr<State> LoadState(const ImageCursor& next,
                                const std::shared_ptr<const PageSource>& source) {
  return Catching(Error::kDamaged,
                  [&]() -> absl::StatusOr<State> { return Loader(next, source).Load(); });
}

}  // namespace epochal::state
