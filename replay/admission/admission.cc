#include "replay/admission/admission.h"

#include <algorithm>

#include "base/text.h"

namespace epochal::replay {

Admission::Admission(const std::shared_ptr<Engine>& engine)
    : engine_(*engine), failures_(std::make_shared<OffloadFailures>(engine)) {
  engine_.Observe(failures_);
}

absl::StatusOr<const state::Table*> Admission::OpenTable(const state::State& state,
                                                         const std::string& name) const {
  ASSIGN_OR_RETURN(const state::Table* table, state::FindTable(state, name));
  RETURN_IF_ERROR(state::CheckHealthy(name, *table));
  if (!failures_->IsShut(name)) return table;
  return Fail(Error::kTableFailed, "table {} had an offload failure, which has yet to be committed",
              Quote(name));
}

absl::Status Admission::CheckOpen(const std::string& table) {
  failures_->Retry(engine_, table);  // There may be room for it by now.
  return engine_.Read([&](const state::State& state) { return OpenTable(state, table); }).status();
}

absl::StatusOr<ConsumerPermit> Admission::AdmitConsumer(const std::string& table,
                                                        uint32_t partition, Deadline deadline) {
  const uint64_t last_failure = failures_->LastFailure(table);
  RETURN_IF_ERROR(CheckOpen(table));
  NameLocks::Hold hold = permits_.Exclude({fmt::format("{} {}", partition, table)}, deadline);
  RETURN_IF_ERROR(CheckOpen(table));
  if (failures_->LastFailure(table) != last_failure) {
    return Fail(Error::kTableFailed, "table {} had an offload failure during the wait; ask again",
                Quote(table));
  }
  if (hold == nullptr) {
    return Fail(Error::kTimeout, "another consumer still holds partition {} of table {}", partition,
                Quote(table));
  }
  ConsumerPermit permit;
  permit.hold_ = std::make_shared<PermitHold>(PermitHold{std::move(hold)});
  permit.failures_ = failures_;
  permit.table_ = table;
  permit.partition_ = partition;
  return permit;
}

absl::StatusOr<Query> Admission::AdmitQuery(const Names& tables, Deadline deadline) {
  // A host that cannot store a batch's rows takes the batch back before it publishes.
  while (true) {
    ASSIGN_OR_RETURN(Query query, TakeQuery(tables, deadline));
    const auto retracted = [&](const std::string& table) {
      return failures_->LastRetraction(table) > query.index() || failures_->IsShut(table);
    };
    const auto table = std::find_if(tables.begin(), tables.end(), retracted);
    if (table == tables.end()) return query;
    if (Deadline::clock::now() >= deadline) {
      return Fail(Error::kTimeout, "rows of table {} were still being taken back at the deadline",
                  Quote(*table));
    }
  }
}

absl::StatusOr<Query> Admission::TakeQuery(const Names& tables, Deadline deadline) {
  // Out here, because dropping a pin can run the host's code.
  const auto admitted = std::make_shared<AdmittedQuery>();
  const auto take = [&](const state::State& state) -> absl::StatusOr<uint64_t> {
    for (const std::string& name : tables) RETURN_IF_ERROR(OpenTable(state, name).status());
    admitted->index = state.index;
    for (const std::string& name : tables) {
      const auto [entry, added] = admitted->tables.try_emplace(name);
      if (!added) continue;
      const auto& partitions = (*state.tables.Find(name))->partitions;
      entry->second.reserve(partitions.size());
      for (const auto& [number, partition] : partitions)
        entry->second.emplace_back(number, partition->segments);
      admitted->pins.push_back(queries_.Take(name, state.index));
    }
    return tickets_.load();
  };
  ASSIGN_OR_RETURN(const uint64_t next_ticket, engine_.Read(take));
  for (const std::string& name : tables) {
    if (unpublished_.AwaitNoneBelow(name, next_ticket, deadline)) continue;
    return Fail(Error::kTimeout, "a commit to table {} is still unpublished", Quote(name));
  }
  return Query(admitted);
}

}  // namespace epochal::replay

namespace epochal {

absl::Status ConsumerPermit::OffloadAndRelease(const std::string& segment, const Offload& offload) {
  const auto until_marked = std::move(hold_);
  return failures_->Run({table_, partition_, segment}, offload);
}

SegmentInfo QuerySegment::info() const { return state::Describe(*segment_); }

const std::string& QuerySegment::name() const { return segment_->name; }

bool QuerySegment::outgoing() const { return segment_->outgoing; }

bool QuerySegment::IsQueryable(uint32_t doc) const {
  return segment_->valid.Contains(doc) && !segment_->tombstones.Contains(doc);
}

std::vector<uint32_t> QuerySegment::QueryableDocs() const {
  return state::ListDocs(*segment_, /*with_tombstones=*/false);
}

uint64_t Query::index() const { return admitted_->index; }

std::vector<QuerySegment> Query::Segments(std::string_view table) const {
  std::vector<QuerySegment> list;
  const auto at = admitted_->tables.find(table);
  if (at == admitted_->tables.end()) return list;
  for (const auto& partition : at->second) {
    partition.second.ForEach([&](state::SegmentId /*id*/, const state::Segment& segment) {
      list.push_back({partition.first, segment});
    });
  }
  return list;
}

}  // namespace epochal
