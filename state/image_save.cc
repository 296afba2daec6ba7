#include <xxhash.h>

#include "schema/fail.h"
#include "schema/image.capnp.h"
#include "schema/wire.h"
#include "state/image_values.h"

namespace epochal::state {
namespace {

using schema::Fill;
using schema::TextOf;
using EntryBuilder = wire::ImageEntry::Builder;

// A view's partitions and tasks are saved this many to a value, which bounds its size.
constexpr size_t kListEntries = 1024;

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

// Once the sink has failed, the rest is skipped.
class Saver {
 public:
  explicit Saver(const ImageSink& sink) : sink_(sink) {}

  absl::Status Save(const State& state) {
    Put("root", [&](EntryBuilder out) { out.initRoot().setKeySeed(state.key_seed); });
    uint32_t number = 0;
    for (const auto& [name, table] : state.tables) SaveTable(Key("table", number++), name, *table);
    number = 0;
    for (const auto& [name, view] : state.views) SaveView(Key("view", number++), name, *view);
    return status_;
  }

 private:
  // LMDB's keys are too short for users' names, so everything is numbered.
  static std::string Key(std::string_view parent, uint32_t number) {
    return fmt::format("{}/{:08x}", parent, number);
  }

  template <typename Build>
  void Put(const std::string& key, const Build& build) {
    if (!status_.ok()) return;
    capnp::MallocMessageBuilder message;
    const auto entry = message.initRoot<wire::ImageEntry>();
    build(entry);
    const kj::Array<capnp::word> words = capnp::canonicalize(entry.asReader());
    const std::string_view body = schema::ViewOf(capnp::Data::Reader(words.asBytes()));
    status_ = sink_(key, {XXH3_64bits(body.data(), body.size()), body});
  }

  // `init` starts a list of the given size in an entry, and `set` fills one of its elements.
  template <typename Map, typename Init, typename Set>
  void PutLists(const std::string& key, const Map& map, const Init& init, const Set& set) {
    auto at = map.begin();
    for (size_t done = 0; done < map.size(); done += kListEntries) {
      Put(Key(key, done / kListEntries), [&](EntryBuilder out) {
        for (auto element : init(out, std::min(kListEntries, map.size() - done))) {
          set(*at, element);
          ++at;
        }
      });
    }
  }

  void SaveView(const std::string& key, const std::string& name, const View& view) {
    Put(key, [&](EntryBuilder entry) {
      auto out = entry.initView();
      out.setName(TextOf(name));
      out.setIvm(view.ivm);
      out.setTaskHistory(view.task_history);
    });
    PutLists(
        key + "/partitions", view.partitions,
        [](EntryBuilder out, unsigned size) { return out.initViewPartitions(size); },
        [](const auto& partition, wire::ImageViewPartition::Builder out) {
          out.setName(TextOf(partition.first));
          out.setRefreshEpoch(partition.second.refresh_epoch);
          out.setLatestEpoch(partition.second.latest_epoch);
        });
    PutLists(
        key + "/tasks", view.history.tasks(),
        [](EntryBuilder out, unsigned size) { return out.initTasks(size); },
        [](const auto& task, wire::Task::Builder out) { schema::SetTask(task.second, out); });
  }

  void SaveTable(const std::string& key, const std::string& name, const Table& table) {
    Put(key, [&](EntryBuilder entry) {
      auto out = entry.initTable();
      out.setName(TextOf(name));
      out.setComparisonType(static_cast<wire::ComparisonType>(table.type));
      out.setSnapshotMetadata(table.snapshot_metadata);
      out.setHealth(static_cast<wire::ImageTable::Health>(table.health));
      if (!table.failed_segment.empty()) out.setFailedSegment(TextOf(table.failed_segment));
    });
    for (const auto& [number, partition] : table.partitions) {
      SavePartition(Key(key, number), number, *partition);
    }
  }

  void SavePartition(const std::string& key, uint32_t number, const Partition& partition) {
    const std::vector<const Page*> pages = partition.keys.pages();
    Put(key, [&](EntryBuilder entry) {
      auto out = entry.initPartition();
      out.setNumber(number);
      if (partition.watermark) out.initWatermark().setValue(*partition.watermark);
      out.setOutOfOrder(partition.out_of_order);
      SetDigest(*partition.digest, out.initDigest());
      auto shapes = out.initPages(pages.size());
      for (unsigned i = 0; i < shapes.size(); ++i) SetShape(pages[i]->shape(), shapes[i]);
    });
    for (const Page* page : pages) {
      if (!status_.ok()) return;
      status_ = sink_(Key(key + "/page", page->shape().prefix), {page->Checksum(), page->bytes()});
    }
    for (size_t i = 0; i < partition.reports.size(); ++i) {
      Put(Key(key + "/report", i),
          [&](EntryBuilder out) { SetReport(*partition.reports[i], out.initReport()); });
    }
    for (SegmentId id = 0; id < partition.segments.id_limit(); ++id) {
      if (!partition.segments.Has(id)) continue;
      Put(Key(key + "/segment", id),
          [&](EntryBuilder out) { SetSegment(id, partition.segments[id], out.initSegment()); });
    }
  }

  const ImageSink& sink_;
  absl::Status status_;
};

}  // namespace

absl::Status SaveState(const State& state, const ImageSink& sink) {
  return Catching(Error::kDamaged, [&] { return Saver(sink).Save(state); });
}

}  // namespace epochal::state
