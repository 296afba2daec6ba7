#include "epochal/reads.h"

#include "replay/internals.h"
#include "replay/read/lookups.h"
#include "replay/read/roaring.h"
#include "state/mv/describe.h"

namespace epochal {
namespace {

using state::State;
using SharedPartition = replay::ReadSource::SharedPartition;

// The value of `read()`, without its index.
template <typename Read>
auto ValueOf(const Read& read) {
  return PublicCall([&]() -> absl::StatusOr<decltype(read()->value)> {
    ASSIGN_OR_RETURN(auto indexed, read());
    return std::move(indexed.value);
  });
}

// Calls `ask(view, graph)` on a copy of all views, while commits go on.
template <typename Ask>
auto AskAboutView(replay::ReadSource& source, std::string_view mv,
                  std::span<const std::string_view> partitions, const Ask& ask) {
  using Answer = std::invoke_result_t<Ask, const state::View&, state::UsabilityGraph&>;
  return PublicCall([&]() -> absl::StatusOr<Answer> {
    ASSIGN_OR_RETURN(const auto views, replay::CopyViews(source, mv, partitions));
    state::UsabilityGraph graph(views.value);
    return ask(**views.value.views.Find(mv), graph);
  });
}

absl::StatusOr<std::vector<uint32_t>> ListDocs(replay::ReadSource& source, std::string_view table,
                                               uint32_t partition, std::string_view segment,
                                               DocKind kind) {
  return PublicCall([&]() -> absl::StatusOr<std::vector<uint32_t>> {
    ASSIGN_OR_RETURN(const auto docs, replay::CopyDocs(source, table, partition, segment, kind));
    return docs.value.List();
  });
}

}  // namespace

absl::StatusOr<uint64_t> Reads::GetIndex() const { return source_->Index(); }

absl::StatusOr<int> Reads::GetLevel() const {
  const auto take = [](const State& state) -> absl::StatusOr<int> { return state.level; };
  return ValueOf([&] { return source_->ReadCatalog(std::nullopt, take); });
}

absl::StatusOr<std::vector<std::string>> Reads::ListViews() const {
  return ValueOf([this] { return replay::ListViews(*source_); });
}

absl::StatusOr<ViewInfo> Reads::GetView(std::string_view mv) const {
  return AskAboutView(*source_, mv, {}, [](const state::View& view, state::UsabilityGraph& graph) {
    return state::Describe(view, graph);
  });
}

absl::StatusOr<ViewPartition> Reads::GetViewPartition(std::string_view mv,
                                                      std::string_view partition) const {
  return AskAboutView(*source_, mv, {&partition, 1},
                      [partition](const state::View& view, state::UsabilityGraph& graph) {
                        return state::Describe(view, partition, *view.partitions.Find(partition),
                                               graph);
                      });
}

absl::StatusOr<Usability> Reads::GetUsability(std::string_view mv,
                                              std::string_view partition) const {
  return AskAboutView(*source_, mv, {&partition, 1},
                      [partition](const state::View& view, state::UsabilityGraph& graph) {
                        return graph.Explain(view, partition);
                      });
}

absl::StatusOr<Epochs> Reads::GetEpochs(std::string_view mv, std::string_view partition) const {
  const auto take = [&](const State& state) -> absl::StatusOr<Epochs> {
    ASSIGN_OR_RETURN(const state::View* view, state::FindView(state, mv));
    const state::PartitionState* found = view->partitions.Find(partition);
    if (found == nullptr) return state::NoSuch("partition", partition, view->partitions);
    return found->epochs;
  };
  return ValueOf([&] { return source_->ReadViews(take); });
}

absl::StatusOr<std::vector<std::string>> Reads::ListTables() const {
  return ValueOf([this] { return replay::ListTables(*source_); });
}

absl::StatusOr<TableInfo> Reads::GetTable(std::string_view table) const {
  const auto take = [table](const State& state) -> absl::StatusOr<state::Table> {
    ASSIGN_OR_RETURN(const state::Table* found, state::FindTable(state, table));
    return *found;
  };
  return PublicCall([&]() -> absl::StatusOr<TableInfo> {
    ASSIGN_OR_RETURN(const auto copy, source_->ReadCatalog(table, take));
    const state::Table& found = copy.value;
    TableInfo info{found.config, found.health, {}, {}, state::CopyOf(found.attributes)};
    if (!found.failed_segment.empty()) info.failed_segment = found.failed_segment;
    for (const auto& entry : found.partitions) info.partitions.push_back(entry.first);
    return info;
  });
}

absl::StatusOr<PartitionInfo> Reads::GetPartition(std::string_view table,
                                                  uint32_t partition) const {
  const auto take = [](const SharedPartition& found) -> absl::StatusOr<PartitionInfo> {
    return state::Describe(*found);
  };
  return ValueOf([&] { return source_->ReadPartition(table, partition, take); });
}

absl::StatusOr<std::optional<KeyLocation>> Reads::FindKey(std::string_view table,
                                                          uint32_t partition,
                                                          std::string_view key) const {
  const auto take =
      [&](const SharedPartition& found) -> absl::StatusOr<std::optional<KeyLocation>> {
    RETURN_IF_ERROR(source_->Fetch(found->keys, std::span(&key, 1)));
    return state::FindKey(*found, key);
  };
  return ValueOf([&] { return source_->ReadPartition(table, partition, take); });
}

absl::StatusOr<std::vector<std::optional<KeyLocation>>> Reads::FindKeys(
    std::string_view table, uint32_t partition, std::span<const std::string_view> keys) const {
  return PublicCall([&]() -> absl::StatusOr<std::vector<std::optional<KeyLocation>>> {
    std::vector<std::optional<KeyLocation>> locations;
    locations.reserve(keys.size());
    const auto keep = [&locations](const KeyLocation* location) {
      location == nullptr ? locations.emplace_back() : locations.emplace_back(*location);
    };
    RETURN_IF_ERROR(replay::FindKeys(*source_, table, partition, keys, keep).status());
    return locations;
  });
}

absl::StatusOr<std::vector<uint32_t>> Reads::GetValidDocs(std::string_view table,
                                                          uint32_t partition,
                                                          std::string_view segment) const {
  return ListDocs(*source_, table, partition, segment, DocKind::kValid);
}

absl::StatusOr<std::vector<uint32_t>> Reads::GetQueryableDocs(std::string_view table,
                                                              uint32_t partition,
                                                              std::string_view segment) const {
  return ListDocs(*source_, table, partition, segment, DocKind::kQueryable);
}

absl::StatusOr<std::string> Reads::GetRoaring(std::string_view table, uint32_t partition,
                                              std::string_view segment, DocKind kind) const {
  return PublicCall([&]() -> absl::StatusOr<std::string> {
    ASSIGN_OR_RETURN(const auto docs, replay::CopyDocs(*source_, table, partition, segment, kind));
    return replay::RoaringOf(docs.value);
  });
}

absl::StatusOr<std::vector<uint32_t>> Reads::GetDocsToReload(std::string_view table,
                                                             uint32_t partition,
                                                             std::string_view segment) const {
  return ListDocs(*source_, table, partition, segment, DocKind::kToReload);
}

absl::StatusOr<KeyDigest> Reads::GetDigest(std::string_view table, uint32_t partition) const {
  const auto take = [table](const SharedPartition& found) -> absl::StatusOr<KeyDigest> {
    if (!found->keeps_digest) return state::NoDigest(table);
    return *found->digest;
  };
  return ValueOf([&] { return source_->ReadPartition(table, partition, take); });
}

absl::StatusOr<uint64_t> Reads::GetStateHash() const {
  return PublicCall([this]() -> absl::StatusOr<uint64_t> {
    ASSIGN_OR_RETURN(const replay::Loaded all, source_->CopyState());
    return all.Hash();
  });
}

absl::StatusOr<Snapshot> Reads::GetSnapshot() const {
  return PublicCall([this]() -> absl::StatusOr<Snapshot> {
    ASSIGN_OR_RETURN(replay::Loaded all, source_->CopyState());
    return replay::Internals::SnapshotOf(std::move(all));
  });
}

}  // namespace epochal
