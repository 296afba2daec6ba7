#include "replay/admission.h"

#include "replay/engine.h"
#include "schema/text.h"

namespace epochal::replay {

absl::StatusOr<const state::Table*> Admission::OpenTable(const state::State& state,
                                                         const std::string& name) const {
  ASSIGN_OR_RETURN(const state::Table* table, state::FindTable(state, name));
  RETURN_IF_ERROR(state::CheckHealthy(name, *table));
  if (const std::optional<OffloadFailure> failure = engine_.watch().Uncommitted(name)) {
    return Fail(Error::kTableFailed,
                "table {} failed to offload segment {}, and that could not be committed; commit an "
                "offloadFailure before the store is closed, then rebuild the table",
                Quote(name), Quote(failure->segment));
  }
  return table;
}

absl::Status Admission::CheckOpen(const std::string& table) {
  if (std::optional<OffloadFailure> failure = engine_.watch().Uncommitted(table)) {
    engine_.CommitTyped(*failure).IgnoreError();  // There may be room by now.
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
  // Any message must fit, and an escape takes six bytes for one.
  segment.error = Printable(MessageOf(status).substr(0, kMaxTextBytes / 6));
  Mark(std::move(segment));
  return status;
}

void Admission::Mark(OffloadFailure failure) {
  const auto exists = [&](const state::State& state) {
    return state::FindTable(state, failure.table);
  };
  if (absl::IsNotFound(engine_.Read(exists).status())) return;
  // First, so that admission is shut while the commit waits, and stays so if it fails.
  engine_.watch().KeepUncommitted(failure);
  const absl::Status marked = engine_.CommitTyped(failure).status();
  if (marked.ok()) return;
  engine_.LogError(
      fmt::format("table {} stays shut, but a restart would forget its offload failure: {}",
                  Quote(failure.table), MessageOf(marked)));
}

absl::StatusOr<Query> Admission::AdmitQuery(const Names& tables, Deadline deadline) {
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
