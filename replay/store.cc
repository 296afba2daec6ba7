#include "epochal/store.h"

#include <set>

#include "base/boundaries.h"
#include "base/text.h"
#include "replay/admission/admission.h"
#include "replay/admission/incident_log.h"
#include "replay/engine/engine.h"
#include "replay/refresh/driver.h"
#include "schema/encode.h"
#include "state/mv/describe.h"
#include "state/state_hash.h"

namespace epochal {
namespace {

using replay::Engine;
using state::Partition;
using state::State;

// A read in two steps: `take` copies a value, or a part in O(1), while commits wait, and `finish`
// turns it into the answer while they go on.
template <typename Take, typename Finish>
auto ReadCopy(Engine& engine, const Take& take, const Finish& finish) {
  using Answer = absl::StatusOr<decltype(finish(*engine.Read(take)))>;
  return PublicCall([&]() -> Answer {
    ASSIGN_OR_RETURN(const auto copy, engine.Read(take));
    return finish(copy);
  });
}

template <typename Key, typename Value>
std::vector<Key> KeysOf(const state::CowMap<Key, Value>& map) {
  std::vector<Key> keys;
  keys.reserve(map.size());
  for (const auto& entry : map) keys.push_back(entry.first);
  return keys;
}

template <typename Map>
absl::StatusOr<Names> ListNames(Engine& engine, Map State::*member) {
  return ReadCopy(
      engine, [member](const State& state) { return absl::StatusOr<Map>(state.*member); },
      [](const Map& map) { return KeysOf(map); });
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
auto AskAboutView(Engine& engine, std::string_view mv, std::optional<std::string_view> partition,
                  const Ask& ask) {
  const auto take = [&](const State& state) -> absl::StatusOr<State> {
    RETURN_IF_ERROR(partition ? LocateInView(state, mv, *partition).status()
                              : state::FindView(state, mv).status());
    return state::WithoutTables(state);
  };
  return ReadCopy(engine, take, [&](const State& views) {
    state::UsabilityGraph graph(views);
    return ask(**views.views.Find(mv), graph);
  });
}

absl::StatusOr<const Partition*> Locate(const State& state, std::string_view table,
                                        uint32_t number) {
  ASSIGN_OR_RETURN(const state::Table* found, state::FindTable(state, table));
  return state::FindPartition(*found, number);
}

absl::StatusOr<std::vector<uint32_t>> ReadDocs(Engine& engine, std::string_view table,
                                               uint32_t number, std::string_view name,
                                               bool with_tombstones) {
  using Copy = state::Cow<state::Segment>;
  const auto take = [&](const State& state) -> absl::StatusOr<Copy> {
    ASSIGN_OR_RETURN(const Partition* partition, Locate(state, table, number));
    ASSIGN_OR_RETURN(const state::SegmentId id, state::FindSegment(*partition, name));
    return partition->segments.Share(id);
  };
  return ReadCopy(engine, take, [with_tombstones](const Copy& segment) {
    return state::ListDocs(*segment, with_tombstones);
  });
}

}  // namespace

Store::Store(std::shared_ptr<Engine> engine)
    : engine_(std::move(engine)),
      incidents_(std::make_shared<replay::IncidentLog>(engine_->logger())),
      refresh_gates_(std::make_shared<replay::RefreshGates>()),
      admission_(std::make_unique<replay::Admission>(engine_)) {
  engine_->Observe(incidents_);
}

// Now, and not with the engine, which a guard's call on another thread may keep for a moment.
Store::~Store() { engine_->CloseAndLog(); }

absl::StatusOr<std::unique_ptr<Store>> Store::Open(const std::string& directory,
                                                   const Options& options) {
  return Around(Engine::Open(directory, Engine::Mode::kOpen, options));
}

absl::StatusOr<std::unique_ptr<Store>> Store::Create(const std::string& directory,
                                                     const Options& options) {
  return Around(Engine::Open(directory, Engine::Mode::kCreate, options));
}

absl::StatusOr<std::unique_ptr<Store>> Store::Around(
    absl::StatusOr<std::unique_ptr<Engine>> engine) {
  return PublicCall([&]() -> absl::StatusOr<std::unique_ptr<Store>> {
    RETURN_IF_ERROR(engine.status());
    return std::unique_ptr<Store>(new Store(*std::move(engine)));
  });
}

absl::StatusOr<Result> Store::CommitAlternative(size_t alternative, const void* operation,
                                                CommitOptions options) {
  return engine_->Commit(schema::Encode(alternative, operation), options);
}

absl::StatusOr<Result> Store::Commit(const Operation& operation, CommitOptions options) {
  return engine_->Commit(schema::Encode(operation), options);
}

std::vector<absl::StatusOr<Result>> Store::CommitAll(std::span<const Operation> operations,
                                                     CommitOptions options) {
  return engine_->pipeline().CommitAll(operations, options);
}

absl::StatusOr<BaseChangeGuard> Store::BeginBaseChange(const TableChange& change,
                                                       Deadline deadline) {
  return BeginBaseChanges({&change, 1}, deadline);
}

absl::StatusOr<BaseChangeGuard> Store::BeginBaseChanges(std::span<const TableChange> changes,
                                                        Deadline deadline) {
  return PublicCall([&] { return refresh_gates_->Change(*engine_, changes, deadline); });
}

absl::StatusOr<RunningRefresh> Store::StartRefresh(const BeginRefresh& request, ListSources list,
                                                   Deadline deadline) {
  return StartRefresh(request, std::move(list), nullptr, deadline);
}

absl::StatusOr<RunningRefresh> Store::StartRefresh(const BeginRefresh& request, ListSources list,
                                                   DropPartitions drop, Deadline deadline) {
  try {
    return replay::RefreshDriver::Start(engine_, refresh_gates_, request, std::move(list),
                                        std::move(drop), deadline);
  } catch (const std::bad_alloc&) {  // Anything else is the host's own, and is for it to catch.
    return OutOfMemory();
  }
}

absl::StatusOr<ConsumerPermit> Store::AdmitConsumer(const std::string& table, uint32_t partition,
                                                    Deadline deadline) {
  return PublicCall([&] { return admission_->AdmitConsumer(table, partition, deadline); });
}

absl::Status Store::RunOffload(const std::string& table, uint32_t partition,
                               const std::string& segment, const Offload& offload) {
  return admission_->RunOffload({table, partition, segment}, offload);
}

absl::StatusOr<std::shared_ptr<void>> Store::HoldBack(const std::string& table) {
  return PublicCall([&]() -> absl::StatusOr<std::shared_ptr<void>> {
    return std::make_shared<replay::Pins::Pin>(admission_->HoldBack(table));
  });
}

absl::StatusOr<std::shared_ptr<void>> Store::HoldBack(const Atomic& atomic) {
  return PublicCall([&]() -> absl::StatusOr<std::shared_ptr<void>> {
    std::set<std::optional<std::string>> tables;
    const auto note_table = [&tables](const auto& op) {
      if constexpr (requires { op.table; }) tables.emplace(op.table);
    };
    for (const Operation& operation : atomic.operations) std::visit(note_table, operation);
    auto pins = std::make_shared<std::vector<replay::Pins::Pin>>();
    for (const std::optional<std::string>& table : tables) {
      if (table) pins->push_back(admission_->HoldBack(*table));
    }
    return pins;
  });
}

absl::StatusOr<Query> Store::AdmitQuery(const Names& tables, Deadline deadline) {
  return PublicCall([&] { return admission_->AdmitQuery(tables, deadline); });
}

void Store::WhenUnreferenced(const std::string& table, uint64_t index, std::function<void()> then) {
  admission_->WhenUnreferenced(table, index, std::move(then));
}

Counters Store::GetCounters() const { return incidents_->counters(); }

absl::Status Store::Health() const {
  return PublicCall([this] { return engine_->Health(); });
}

absl::StatusOr<uint64_t> Store::GetIndex() const { return engine_->Get(&State::index); }

absl::StatusOr<int> Store::GetLevel() const { return engine_->Get(&State::level); }

absl::StatusOr<std::vector<std::string>> Store::ListViews() const {
  return ListNames(*engine_, &State::views);
}

absl::StatusOr<ViewInfo> Store::GetView(std::string_view mv) const {
  return AskAboutView(*engine_, mv, std::nullopt,
                      [](const state::View& view, state::UsabilityGraph& graph) {
                        return state::Describe(view, graph);
                      });
}

absl::StatusOr<ViewPartition> Store::GetViewPartition(std::string_view mv,
                                                      std::string_view partition) const {
  return AskAboutView(
      *engine_, mv, partition, [partition](const state::View& view, state::UsabilityGraph& graph) {
        return state::Describe(view, partition, *view.partitions.Find(partition), graph);
      });
}

absl::StatusOr<Usability> Store::GetUsability(std::string_view mv,
                                              std::string_view partition) const {
  return AskAboutView(*engine_, mv, partition,
                      [partition](const state::View& view, state::UsabilityGraph& graph) {
                        return graph.Explain(view, partition);
                      });
}

absl::StatusOr<Epochs> Store::GetEpochs(std::string_view mv, std::string_view partition) const {
  return engine_->Read([&](const State& state) -> absl::StatusOr<Epochs> {
    ASSIGN_OR_RETURN(const state::PartitionState* found, LocateInView(state, mv, partition));
    return found->epochs;
  });
}

absl::StatusOr<std::vector<std::string>> Store::ListTables() const {
  return ListNames(*engine_, &State::tables);
}

absl::StatusOr<TableInfo> Store::GetTable(std::string_view table) const {
  // Not through a copy of the table, which would make the next commit copy the pages of keys that
  // it touches.
  return engine_->Read([table](const State& state) -> absl::StatusOr<TableInfo> {
    ASSIGN_OR_RETURN(const state::Table* found, state::FindTable(state, table));
    TableInfo info{found->config,
                   found->health,
                   {},
                   KeysOf(found->partitions),
                   state::CopyOf(found->attributes)};
    if (!found->failed_segment.empty()) info.failed_segment = found->failed_segment;
    return info;
  });
}

absl::StatusOr<PartitionInfo> Store::GetPartition(std::string_view table,
                                                  uint32_t partition) const {
  return engine_->Read([&](const State& state) -> absl::StatusOr<PartitionInfo> {
    ASSIGN_OR_RETURN(const Partition* found, Locate(state, table, partition));
    return state::Describe(*found);
  });
}

absl::StatusOr<std::optional<KeyLocation>> Store::FindKey(std::string_view table,
                                                          uint32_t partition,
                                                          std::string_view key) const {
  return engine_->Read([&](const State& state) -> absl::StatusOr<std::optional<KeyLocation>> {
    ASSIGN_OR_RETURN(const Partition* found, Locate(state, table, partition));
    return state::FindKey(*found, key);
  });
}

absl::StatusOr<std::vector<uint32_t>> Store::GetValidDocs(std::string_view table,
                                                          uint32_t partition,
                                                          std::string_view segment) const {
  return ReadDocs(*engine_, table, partition, segment, /*with_tombstones=*/true);
}

absl::StatusOr<std::vector<uint32_t>> Store::GetQueryableDocs(std::string_view table,
                                                              uint32_t partition,
                                                              std::string_view segment) const {
  return ReadDocs(*engine_, table, partition, segment, /*with_tombstones=*/false);
}

absl::StatusOr<std::vector<uint32_t>> Store::GetDocsToReload(std::string_view table,
                                                             uint32_t partition,
                                                             std::string_view segment) const {
  struct Copy {
    state::SegmentId id;
    state::Cow<state::Segment> segment;
    state::KeyMap previous;
  };
  const auto take = [&](const State& state) -> absl::StatusOr<Copy> {
    ASSIGN_OR_RETURN(const Partition* found, Locate(state, table, partition));
    ASSIGN_OR_RETURN(const state::SegmentId id, state::FindSegment(*found, segment));
    return Copy{id, found->segments.Share(id), found->previous};
  };
  return ReadCopy(*engine_, take, [](const Copy& copy) {
    return state::DocsToReload(copy.id, *copy.segment, copy.previous);
  });
}

absl::StatusOr<KeyDigest> Store::GetDigest(std::string_view table, uint32_t partition) const {
  return engine_->Read([&](const State& state) -> absl::StatusOr<KeyDigest> {
    ASSIGN_OR_RETURN(const Partition* found, Locate(state, table, partition));
    if (!found->keeps_digest) return state::NoDigest(table);
    return *found->digest;
  });
}

absl::StatusOr<uint64_t> Store::GetStateHash() const {
  return ReadCopy(
      *engine_, [](const State& state) -> absl::StatusOr<State> { return state; },
      state::StateHash);
}

absl::StatusOr<uint64_t> Store::Checkpoint() { return engine_->Checkpoint(); }

absl::Status Store::Close() {
  return PublicCall([this] { return engine_->Close(); });
}

}  // namespace epochal
