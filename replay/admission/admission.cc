#include "replay/admission/admission.h"

#include <algorithm>

#include "base/text.h"
#include "replay/engine/engine.h"

namespace epochal::replay {
namespace {

std::string Storable(const std::string& text, size_t limit) {
  constexpr size_t kEscapeBytes = 6;
  return text.size() <= limit && IsUtf8(text) ? text
                                              : Printable(text.substr(0, limit / kEscapeBytes));
}

}  // namespace

absl::StatusOr<const state::Table*> Admission::OpenTable(const state::State& state,
                                                         const std::string& name) const {
  ASSIGN_OR_RETURN(const state::Table* table, state::FindTable(state, name));
  RETURN_IF_ERROR(state::CheckHealthy(name, *table));
  if (!engine_.watch().IsShut(name)) return table;
  return Fail(Error::kTableFailed, "table {} had an offload failure, which has yet to be committed",
              Quote(name));
}

absl::Status Admission::CheckOpen(const std::string& table) {
  for (const OffloadFailure& failure : engine_.watch().ClaimUncommitted(table)) {
    engine_.CommitFailure(failure).IgnoreError();  // There may be room by now.
  }
  return engine_.Read([&](const state::State& state) { return OpenTable(state, table); }).status();
}

absl::StatusOr<ConsumerPermit> Admission::AdmitConsumer(const std::string& table,
                                                        uint32_t partition, Deadline deadline) {
  const uint64_t last_failure = engine_.watch().LastFailure(table);
  RETURN_IF_ERROR(CheckOpen(table));
  ConsumerPermit permit;
  permit.hold_ = permits_.Exclude({fmt::format("{} {}", partition, table)}, deadline);
  RETURN_IF_ERROR(CheckOpen(table));
  if (engine_.watch().LastFailure(table) != last_failure) {
    return Fail(Error::kTableFailed, "table {} had an offload failure during the wait; ask again",
                Quote(table));
  }
  if (!permit.held()) {
    return Fail(Error::kTimeout, "another consumer still holds partition {} of table {}", partition,
                Quote(table));
  }
  permit.admission_ = this;
  permit.table_ = table;
  permit.partition_ = partition;
  return permit;
}

absl::Status Admission::RunOffload(OffloadFailure segment, const Offload& offload) {
  absl::Status status;
  try {
    status = offload();
  } catch (...) {
    segment.error = "it threw an exception";
    Mark(std::move(segment));
    throw;
  }
  if (status.ok()) return status;
  segment.error = MessageOf(status);
  Mark(std::move(segment));
  return status;
}

void Admission::Mark(OffloadFailure failure) {
  // No fault of form may keep it from being committed.
  failure.error = Storable(failure.error, kMaxTextBytes);
  failure.segment =
      failure.segment.empty() ? "(unnamed)" : Storable(failure.segment, kMaxNameBytes);
  failure.partition = std::min(failure.partition, kMaxCount);
  engine_.watch().Shut(failure);
  engine_.CommitFailure(failure).IgnoreError();
}

absl::StatusOr<Query> Admission::AdmitQuery(const Names& tables, Deadline deadline) {
  // A host that cannot store a batch's rows takes the batch back before it publishes.
  while (true) {
    ASSIGN_OR_RETURN(Query query, TakeQuery(tables, deadline));
    const auto retracted = [&](const std::string& table) {
      return engine_.watch().LastRetraction(table) > query.index() || engine_.watch().IsShut(table);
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
  // Out here, because dropping a hold can run the host's code.
  const auto snapshot = std::make_shared<QuerySnapshot>();
  const auto take = [&](const state::State& state) -> absl::StatusOr<uint64_t> {
    for (const std::string& name : tables) RETURN_IF_ERROR(OpenTable(state, name).status());
    snapshot->index = state.index;
    for (const std::string& name : tables) {
      const auto [entry, added] = snapshot->tables.try_emplace(name);
      if (!added) continue;
      const auto& partitions = (*state.tables.Find(name))->partitions;
      entry->second.reserve(partitions.size());
      for (const auto& [number, partition] : partitions)
        entry->second.emplace_back(number, partition->segments);
      snapshot->holds.push_back(queries_.Take(name, state.index));
    }
    return tickets_.load();
  };
  ASSIGN_OR_RETURN(const uint64_t next_ticket, engine_.Read(take));
  for (const std::string& name : tables) {
    if (unpublished_.AwaitNoneBelow(name, next_ticket, deadline)) continue;
    return Fail(Error::kTimeout, "a commit to table {} is still unpublished", Quote(name));
  }
  return Query(snapshot);
}

}  // namespace epochal::replay

namespace epochal {

absl::Status ConsumerPermit::OffloadAndRelease(const std::string& segment, const Offload& offload) {
  const std::shared_ptr<void> until_marked = std::move(hold_);
  return admission_->RunOffload({table_, partition_, segment}, offload);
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

uint64_t Query::index() const { return snapshot_->index; }

std::vector<QuerySegment> Query::Segments(std::string_view table) const {
  std::vector<QuerySegment> list;
  const auto at = snapshot_->tables.find(table);
  if (at == snapshot_->tables.end()) return list;
  for (const auto& partition : at->second) {
    partition.second.ForEach([&](state::SegmentId /*id*/, const state::Segment& segment) {
      list.push_back({partition.first, segment});
    });
  }
  return list;
}

}  // namespace epochal
