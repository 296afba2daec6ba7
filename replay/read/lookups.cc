#include "replay/read/lookups.h"

#include "state/upsert/keys/key_window.h"

namespace epochal::replay {
namespace {

using SharedPartition = ReadSource::SharedPartition;

// A lookup reads this much under the partition's lock, which takes about as long as the copies that
// a commit has to make while a reader shares its partition. It reads the rest from such a share.
constexpr size_t kBytesUnderLock = size_t{256} << 10;
constexpr size_t kBytesPerKey = 64;

// Returns the keys that are left.
std::span<const std::string_view> FindSome(const state::Partition& partition,
                                           std::span<const std::string_view> keys,
                                           state::KeyVisitor found) {
  const size_t step = partition.type == ComparisonType::kString ? 16 : state::KeyProbe::kMaxSize;
  size_t bytes = 0;
  while (!keys.empty() && bytes < kBytesUnderLock) {
    const auto some = keys.first(std::min(step, keys.size()));
    keys = keys.subspan(some.size());
    for (const std::string_view key : some) bytes += kBytesPerKey + key.size();
    state::FindKeys(partition, some, [&](const KeyLocation* location) {
      if (location != nullptr) bytes += TextBytesOf(*location);
      found(location);
    });
  }
  return keys;
}

template <typename Map>
absl::StatusOr<Indexed<Names>> NamesIn(const absl::StatusOr<Indexed<Map>>& copy) {
  RETURN_IF_ERROR(copy.status());
  Names names;
  names.reserve(copy->value.size());
  for (const auto& entry : copy->value) names.push_back(entry.first);
  return Indexed<Names>{copy->index, std::move(names)};
}

}  // namespace

absl::StatusOr<Indexed<state::State>> CopyViews(ReadSource& source, std::string_view mv,
                                                std::span<const std::string_view> partitions) {
  ASSIGN_OR_RETURN(Indexed<state::State> views, source.ReadViews([](const state::State& state) {
    return absl::StatusOr<state::State>(state::WithoutTables(state));
  }));
  ASSIGN_OR_RETURN(const state::View* view, state::FindView(views.value, mv));
  for (const std::string_view name : partitions) {
    if (view->partitions.Find(name) == nullptr)
      return state::NoSuch("partition", name, view->partitions);
  }
  return views;
}

absl::StatusOr<Indexed<SharedPartition>> CopyPartition(ReadSource& source, std::string_view table,
                                                       uint32_t partition) {
  return source.ReadPartition(table, partition, [](const SharedPartition& shared) {
    return absl::StatusOr<SharedPartition>(shared);
  });
}

absl::StatusOr<Indexed<Names>> ListViews(ReadSource& source) {
  return NamesIn(source.ReadViews([](const state::State& state) {
    return absl::StatusOr<decltype(state.views)>(state.views);
  }));
}

absl::StatusOr<Indexed<Names>> ListTables(ReadSource& source) {
  return NamesIn(source.ReadCatalog(std::nullopt, [](const state::State& state) {
    return absl::StatusOr<decltype(state.tables)>(state.tables);
  }));
}

size_t TextBytesOf(const KeyLocation& location) {
  const auto* text = std::get_if<std::string>(&location.value);
  return location.segment.size() + (text == nullptr ? 0 : text->size());
}

absl::StatusOr<uint64_t> FindKeys(ReadSource& source, std::string_view table, uint32_t partition,
                                  std::span<const std::string_view> keys, state::KeyVisitor found) {
  const auto find_or_copy = [&](const SharedPartition& shared) -> absl::StatusOr<SharedPartition> {
    RETURN_IF_ERROR(source.Fetch(shared->keys, keys));
    keys = FindSome(*shared, keys, found);
    return keys.empty() ? SharedPartition() : shared;
  };
  ASSIGN_OR_RETURN(const auto copy, source.ReadPartition(table, partition, find_or_copy));
  if (!copy.value.empty()) state::FindKeys(*copy.value, keys, found);
  return copy.index;
}

absl::StatusOr<Indexed<state::DocBitmap>> CopyDocs(ReadSource& source, std::string_view table,
                                                   uint32_t partition, std::string_view segment,
                                                   DocKind kind) {
  struct Copy {
    state::SegmentId id;
    state::Cow<state::Segment> segment;
    state::KeyMap previous;
  };
  const bool to_reload = kind == DocKind::kToReload;
  const auto take = [&](const SharedPartition& shared) -> absl::StatusOr<Copy> {
    ASSIGN_OR_RETURN(const state::SegmentId id, state::FindSegment(*shared, segment));
    const bool needs_map = to_reload && !shared->layered();
    return Copy{id, shared->segments.Share(id), needs_map ? shared->previous : state::KeyMap()};
  };
  ASSIGN_OR_RETURN(const Indexed<Copy> read, source.ReadPartition(table, partition, take));
  const Copy& copy = read.value;
  RETURN_IF_ERROR(source.Fetch(copy.previous, std::nullopt));
  state::DocBitmap docs = to_reload ? state::DocsToReload(copy.id, *copy.segment, copy.previous)
                          : kind == DocKind::kQueryable ? state::QueryableDocs(*copy.segment)
                                                        : *copy.segment->valid.Flattened();
  return Indexed<state::DocBitmap>{read.index, std::move(docs)};
}

}  // namespace epochal::replay
