#include "epochal/reads.h"

#include "base/boundaries.h"
#include "replay/engine/engine.h"
#include "state/mv/describe.h"
#include "state/state_hash.h"

namespace epochal {
namespace {

using replay::Engine;
using replay::Seen;
using state::Partition;
using state::State;

// The second step of a long read. The first copies a value, or a part in O(1), while commits wait.
// `finish` turns that into the answer while they go on.
template <typename Copy, typename Finish>
auto Finished(const absl::StatusOr<Copy>& copy, const Finish& finish) {
  return PublicCall([&]() -> absl::StatusOr<decltype(finish(*copy))> {
    RETURN_IF_ERROR(copy.status());
    return finish(*copy);
  });
}

template <typename Key, typename Value>
std::vector<Key> KeysOf(const state::CowMap<Key, Value>& map) {
  std::vector<Key> keys;
  keys.reserve(map.size());
  for (const auto& entry : map) keys.push_back(entry.first);
  return keys;
}

absl::StatusOr<const state::PartitionState*> LocateInView(const State& state, std::string_view mv,
                                                          std::string_view name) {
  ASSIGN_OR_RETURN(const state::View* view, state::FindView(state, mv));
  const state::PartitionState* partition = view->partitions.Find(name);
  if (partition == nullptr) return state::NoSuch("partition", name, view->partitions);
  return partition;
}

// Calls `ask(view, graph)` on a copy of all views, while commits go on. If a partition is named,
// the view has it.
template <typename Ask>
auto AskAboutView(Engine& engine, Seen seen, std::string_view mv,
                  std::optional<std::string_view> partition, const Ask& ask) {
  const auto take = [&](const State& state) -> absl::StatusOr<State> {
    RETURN_IF_ERROR(partition ? LocateInView(state, mv, *partition).status()
                              : state::FindView(state, mv).status());
    return state::WithoutTables(state);
  };
  return Finished(engine.ReadViews(seen, take), [&](const State& views) {
    state::UsabilityGraph graph(views);
    return ask(**views.views.Find(mv), graph);
  });
}

absl::StatusOr<std::vector<uint32_t>> ReadDocs(Engine& engine, Seen seen, std::string_view table,
                                               uint32_t partition, std::string_view segment,
                                               bool with_tombstones) {
  const auto take =
      [segment](const Partition& found) -> absl::StatusOr<state::Cow<state::Segment>> {
    ASSIGN_OR_RETURN(const state::SegmentId id, state::FindSegment(found, segment));
    return found.segments.Share(id);
  };
  return Finished(engine.ReadPartition(seen, table, partition, take),
                  [=](const auto& copy) { return state::ListDocs(*copy, with_tombstones); });
}

}  // namespace

absl::StatusOr<uint64_t> Reads::GetIndex() const { return source_.Index(seen_); }

absl::StatusOr<int> Reads::GetLevel() const { return source_.Level(seen_); }

absl::StatusOr<std::vector<std::string>> Reads::ListViews() const {
  const auto take = [](const State& state) {
    return absl::StatusOr<decltype(state.views)>(state.views);
  };
  return Finished(source_.ReadViews(seen_, take), [](const auto& views) { return KeysOf(views); });
}

absl::StatusOr<ViewInfo> Reads::GetView(std::string_view mv) const {
  return AskAboutView(source_, seen_, mv, std::nullopt,
                      [](const state::View& view, state::UsabilityGraph& graph) {
                        return state::Describe(view, graph);
                      });
}

absl::StatusOr<ViewPartition> Reads::GetViewPartition(std::string_view mv,
                                                      std::string_view partition) const {
  return AskAboutView(source_, seen_, mv, partition,
                      [partition](const state::View& view, state::UsabilityGraph& graph) {
                        return state::Describe(view, partition, *view.partitions.Find(partition),
                                               graph);
                      });
}

absl::StatusOr<Usability> Reads::GetUsability(std::string_view mv,
                                              std::string_view partition) const {
  return AskAboutView(source_, seen_, mv, partition,
                      [partition](const state::View& view, state::UsabilityGraph& graph) {
                        return graph.Explain(view, partition);
                      });
}

absl::StatusOr<Epochs> Reads::GetEpochs(std::string_view mv, std::string_view partition) const {
  return source_.ReadViews(seen_, [&](const State& state) -> absl::StatusOr<Epochs> {
    ASSIGN_OR_RETURN(const state::PartitionState* found, LocateInView(state, mv, partition));
    return found->epochs;
  });
}

absl::StatusOr<std::vector<std::string>> Reads::ListTables() const {
  const auto take = [](const State& state) {
    return absl::StatusOr<decltype(state.tables)>(state.tables);
  };
  return Finished(source_.ReadCatalog(seen_, std::nullopt, take),
                  [](const auto& tables) { return KeysOf(tables); });
}

absl::StatusOr<TableInfo> Reads::GetTable(std::string_view table) const {
  const auto take = [table](const State& state) -> absl::StatusOr<state::Table> {
    ASSIGN_OR_RETURN(const state::Table* found, state::FindTable(state, table));
    return *found;
  };
  return Finished(source_.ReadCatalog(seen_, table, take), [](const state::Table& found) {
    TableInfo info{
        found.config, found.health, {}, KeysOf(found.partitions), state::CopyOf(found.attributes)};
    if (!found.failed_segment.empty()) info.failed_segment = found.failed_segment;
    return info;
  });
}

absl::StatusOr<PartitionInfo> Reads::GetPartition(std::string_view table,
                                                  uint32_t partition) const {
  return source_.ReadPartition(seen_, table, partition, [](const Partition& found) {
    return absl::StatusOr<PartitionInfo>(state::Describe(found));
  });
}

absl::StatusOr<std::optional<KeyLocation>> Reads::FindKey(std::string_view table,
                                                          uint32_t partition,
                                                          std::string_view key) const {
  return source_.ReadPartition(seen_, table, partition, [key](const Partition& found) {
    return absl::StatusOr<std::optional<KeyLocation>>(state::FindKey(found, key));
  });
}

absl::StatusOr<std::vector<uint32_t>> Reads::GetValidDocs(std::string_view table,
                                                          uint32_t partition,
                                                          std::string_view segment) const {
  return ReadDocs(source_, seen_, table, partition, segment, /*with_tombstones=*/true);
}

absl::StatusOr<std::vector<uint32_t>> Reads::GetQueryableDocs(std::string_view table,
                                                              uint32_t partition,
                                                              std::string_view segment) const {
  return ReadDocs(source_, seen_, table, partition, segment, /*with_tombstones=*/false);
}

absl::StatusOr<std::vector<uint32_t>> Reads::GetDocsToReload(std::string_view table,
                                                             uint32_t partition,
                                                             std::string_view segment) const {
  struct Copy {
    state::SegmentId id;
    state::Cow<state::Segment> segment;
    state::KeyMap previous;
  };
  const auto take = [segment](const Partition& found) -> absl::StatusOr<Copy> {
    ASSIGN_OR_RETURN(const state::SegmentId id, state::FindSegment(found, segment));
    return Copy{id, found.segments.Share(id), found.previous};
  };
  return Finished(source_.ReadPartition(seen_, table, partition, take), [](const Copy& copy) {
    return state::DocsToReload(copy.id, *copy.segment, copy.previous);
  });
}

absl::StatusOr<KeyDigest> Reads::GetDigest(std::string_view table, uint32_t partition) const {
  return source_.ReadPartition(seen_, table, partition,
                               [table](const Partition& found) -> absl::StatusOr<KeyDigest> {
                                 if (!found.keeps_digest) return state::NoDigest(table);
                                 return *found.digest;
                               });
}

absl::StatusOr<uint64_t> Reads::GetStateHash() const {
  return Finished(source_.CopyState(seen_), state::StateHash);
}

}  // namespace epochal
