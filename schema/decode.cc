#include "schema/decode.h"

#include <algorithm>
#include <climits>

#include "base/invariant.h"

namespace epochal::schema {
namespace {

std::string Copy(capnp::Text::Reader text) { return std::string(ViewOf(text)); }
uint64_t Copy(wire::Number::Reader number) { return number.getValue(); }
bool Copy(wire::Flag::Reader flag) { return flag.getValue(); }

Consistency Copy(wire::SomeConsistency::Reader some) {
  return static_cast<Consistency>(some.getValue());
}

Parallel Copy(wire::SomeParallel::Reader some) { return static_cast<Parallel>(some.getValue()); }

Epochs Copy(wire::Epochs::Reader epochs) {
  return {epochs.getRefreshEpoch(), epochs.getLatestEpoch()};
}

Names Copy(NameList::Reader list) {
  const std::vector<std::string_view> names = ViewsOf(list);
  return {names.begin(), names.end()};
}

std::variant<int64_t, double> Copy(wire::Numeric::Reader number) {
  const ValueView value = ValueOf(number);
  if (const double* real = std::get_if<double>(&value)) return *real;
  return std::get<int64_t>(value);
}

std::map<uint32_t, uint64_t> Copy(capnp::List<wire::PartitionDigest>::Reader entries) {
  std::map<uint32_t, uint64_t> digests;
  for (const auto entry : entries) digests.insert(*DigestEntryOf(entry));
  return digests;
}

Sources Copy(capnp::List<wire::TableSources>::Reader entries);

template <typename Entries>
auto CopyMap(Entries entries) {
  std::map<std::string, decltype(Copy(entries[0].getValue()))> map;
  for (const auto entry : entries) map.emplace(Copy(entry.getName()), Copy(entry.getValue()));
  return map;
}

Sources Copy(capnp::List<wire::TableSources>::Reader entries) { return CopyMap(entries); }
PartitionStates Copy(capnp::List<wire::PartitionState>::Reader entries) { return CopyMap(entries); }

template <typename Stored>
auto CopyIf(bool present, Stored stored) {
  return present ? std::optional(Copy(stored)) : std::nullopt;
}

// An operation on a view, with the members that several share.
template <typename Op, typename Stored>
Op OnView(Stored in) {
  Op op{Copy(in.getMv())};
  if constexpr (requires { op.merge; }) op.merge = in.getMerge();
  if constexpr (requires { op.partition_states; }) {
    op.partition_states = CopyIf(in.hasPartitionStates(), in.getPartitionStates());
  }
  return op;
}

template <typename Op, typename Stored>
Op OnRefresh(Stored in) {
  Op op{Copy(in.getMv()), Copy(in.getTask())};
  if constexpr (requires { op.partitions; }) op.partitions = Copy(in.getPartitions());
  return op;
}

// An operation on a table, with the members that several share.
template <typename Op, typename Stored>
Op OnTable(Stored in, const RecordBatch& records = {}) {
  Op op{Copy(in.getTable())};
  if constexpr (requires { op.partition; }) op.partition = in.getPartition();
  if constexpr (requires { op.segment; }) op.segment = Copy(in.getSegment());
  if constexpr (requires { op.more; }) op.more = in.getMore();
  if constexpr (requires { op.sequence; }) op.sequence = CopyIf(in.hasSequence(), in.getSequence());
  if constexpr (requires { op.attributes; }) op.attributes = CopyMap(in.getAttributes());
  if constexpr (requires { op.end_offset; }) {
    op.end_offset = CopyIf(in.hasEndOffset(), in.getEndOffset());
  }
  if constexpr (requires { op.yields_to; }) {
    op.yields_to = CopyIf(in.hasYieldsTo(), in.getYieldsTo());
  }
  if constexpr (requires { op.records; }) {
    for (size_t i = 0; i < records.size(); ++i) {
      op.records.Add({records.key(i), ValueOf(records.type(), records.value(i)), records.deleted(i),
                      records.named_doc(i)});
    }
  }
  return op;
}

Upgrade Get(wire::Upgrade::Reader in) {
  return {static_cast<int>(std::min<uint64_t>(in.getLevel(), INT_MAX))};
}

SetAttributes Get(wire::SetAttributes::Reader in) {
  return {.mv = CopyIf(in.hasMv(), in.getMv()),
          .table = CopyIf(in.hasTable(), in.getTable()),
          .partition = in.getPartition(),
          .segment = CopyIf(in.hasSegment(), in.getSegment()),
          .set = CopyMap(in.getSet()),
          .remove = Copy(in.getRemove())};
}

CreateMv Get(wire::CreateMv::Reader in) {
  return {.mv = Copy(in.getMv()),
          .ivm = in.getIvm(),
          .task_history = in.getTaskHistory(),
          .base_tables = Copy(in.getBaseTables()),
          .excluded_tables = Copy(in.getExcludedTables()),
          .sync_window = in.getSyncWindow()};
}

AlterMv Get(wire::AlterMv::Reader in) {
  return {.mv = Copy(in.getMv()),
          .base_tables = CopyIf(in.hasBaseTables(), in.getBaseTables()),
          .excluded_tables = CopyIf(in.hasExcludedTables(), in.getExcludedTables()),
          .sync_window = CopyIf(in.hasSyncWindow(), in.getSyncWindow())};
}

AddTask Get(wire::AddTask::Reader in) {
  auto op = OnView<AddTask>(in);
  op.task = TaskOf(in.getTask());
  return op;
}

SyncPartitions Get(wire::SyncPartitions::Reader in) {
  return {Copy(in.getMv()), CopyMap(in.getPartitions()), in.getMerge(), Copy(in.getDrop())};
}

BaseChange Get(wire::BaseChange::Reader in) {
  return {Copy(in.getTable()), static_cast<ChangeKind>(in.getKind()), Copy(in.getPartitions())};
}

InvalidateMv Get(wire::InvalidateMv::Reader in) {
  return {Copy(in.getMv()), Copy(in.getReason()), CopyIf(in.hasPartitions(), in.getPartitions())};
}

RenameBaseTable Get(wire::RenameBaseTable::Reader in) {
  return {Copy(in.getFrom()), Copy(in.getTo())};
}

RenameMv Get(wire::RenameMv::Reader in) { return {Copy(in.getMv()), Copy(in.getTo())}; }
SwapMvs Get(wire::SwapMvs::Reader in) { return {Copy(in.getMv()), Copy(in.getWith())}; }

BeginRefresh Get(wire::BeginRefresh::Reader in) {
  auto op = OnRefresh<BeginRefresh>(in);
  op.mode = static_cast<Route>(in.getMode());
  op.stream_unusable = in.getStreamUnusable();
  op.started_at = CopyIf(in.hasStartedAt(), in.getStartedAt());
  return op;
}

FinishRefresh Get(wire::FinishRefresh::Reader in) {
  auto op = OnRefresh<FinishRefresh>(in);
  op.status = static_cast<TaskStatus>(in.getStatus());
  op.error = CopyIf(in.hasError(), in.getError());
  op.finished_at = CopyIf(in.hasFinishedAt(), in.getFinishedAt());
  return op;
}

CreateTable Get(wire::CreateTable::Reader in) {
  return {.table = Copy(in.getTable()),
          .comparison_type = static_cast<ComparisonType>(in.getComparisonType()),
          .snapshot_metadata = in.getSnapshotMetadata(),
          .upsert = static_cast<UpsertMode>(in.getUpsert()),
          .drop_out_of_order = in.getDropOutOfOrder(),
          .rewindable = in.getRewindable(),
          .consistency = static_cast<Consistency>(in.getConsistency()),
          .replication = in.getReplication(),
          .parallel = CopyIf(in.hasParallel(), in.getParallel()),
          .metadata_ttl = in.getMetadataTtl(),
          .deleted_keys_ttl = in.getDeletedKeysTtl()};
}

AlterTable Get(wire::AlterTable::Reader in) {
  return {.table = Copy(in.getTable()),
          .consistency = CopyIf(in.hasConsistency(), in.getConsistency()),
          .replication = CopyIf(in.hasReplication(), in.getReplication()),
          .parallel = CopyIf(in.hasParallel(), in.getParallel()),
          .metadata_ttl = CopyIf(in.hasMetadataTtl(), in.getMetadataTtl()),
          .deleted_keys_ttl = CopyIf(in.hasDeletedKeysTtl(), in.getDeletedKeysTtl()),
          .snapshot_metadata = CopyIf(in.hasSnapshotMetadata(), in.getSnapshotMetadata())};
}

StartConsuming Get(wire::StartConsuming::Reader in) {
  auto op = OnTable<StartConsuming>(in);
  op.start_offset = in.getStartOffset();
  return op;
}

AddRecords Get(wire::AddRecords::Reader in, const RecordBatch& records) {
  auto op = OnTable<AddRecords>(in, records);
  op.from_offset = CopyIf(in.hasFromOffset(), in.getFromOffset());
  return op;
}

StopConsuming Get(wire::StopConsuming::Reader in) {
  auto op = OnTable<StopConsuming>(in);
  op.next = static_cast<Next>(in.getNext());
  op.forced = in.getForced();
  return op;
}

OffloadFailure Get(wire::OffloadFailure::Reader in) {
  auto op = OnTable<OffloadFailure>(in);
  op.error = Copy(in.getError());
  return op;
}

SweepKeys Get(wire::SweepKeys::Reader in) {
  auto op = OnTable<SweepKeys>(in);
  op.watermark = CopyIf(in.hasWatermark(), in.getWatermark());
  return op;
}

ConfirmRebuild Get(wire::ConfirmRebuild::Reader in) {
  return {Copy(in.getTable()), CopyIf(in.hasDigests(), in.getDigests()),
          CopyIf(in.hasForce(), in.getForce())};
}

Atomic GetAll(const std::vector<Checked>& steps) {
  Atomic atomic;
  for (const Checked& step : steps) atomic.operations.push_back(Decode(step));
  return atomic;
}

}  // namespace

Operation Decode(const Checked& operation) {
  using Op = wire::Operation;
  const Op::Reader in = operation.operation;
  const RecordBatch& records = operation.records;
  // clang-format off
  switch (in.which()) {
    case Op::UPGRADE:                return Get(in.getUpgrade());
    case Op::ATOMIC:                 return GetAll(operation.inner);
    case Op::SET_ATTRIBUTES:         return Get(in.getSetAttributes());

    case Op::CREATE_MV:              return Get(in.getCreateMv());
    case Op::ALTER_MV:               return Get(in.getAlterMv());
    case Op::DROP_MV:                return OnView<DropMv>(in.getDropMv());
    case Op::RENAME_MV:              return Get(in.getRenameMv());
    case Op::SWAP_MVS:               return Get(in.getSwapMvs());
    case Op::ALTER_PARTITION_STATES: return OnView<AlterPartitionStates>(in.getAlterPartitionStates());
    case Op::ADD_TASK:               return Get(in.getAddTask());
    case Op::SYNC_PARTITIONS:        return Get(in.getSyncPartitions());
    case Op::BASE_CHANGE:            return Get(in.getBaseChange());
    case Op::INVALIDATE_MV:          return Get(in.getInvalidateMv());
    case Op::RENAME_BASE_TABLE:      return Get(in.getRenameBaseTable());
    case Op::BEGIN_REFRESH:          return Get(in.getBeginRefresh());
    case Op::BEGIN_BATCH:            return OnRefresh<BeginBatch>(in.getBeginBatch());
    case Op::COMMIT_BATCH:           return OnRefresh<CommitBatch>(in.getCommitBatch());
    case Op::FINISH_REFRESH:         return Get(in.getFinishRefresh());

    case Op::CREATE_TABLE:           return Get(in.getCreateTable());
    case Op::ALTER_TABLE:            return Get(in.getAlterTable());
    case Op::DROP_TABLE:             return OnTable<DropTable>(in.getDropTable());
    case Op::OFFLOAD_FAILURE:        return Get(in.getOffloadFailure());
    case Op::REBUILD_TABLE:          return OnTable<RebuildTable>(in.getRebuildTable());
    case Op::CONFIRM_REBUILD:        return Get(in.getConfirmRebuild());
    case Op::TAKE_SNAPSHOT:          return OnTable<TakeSnapshot>(in.getTakeSnapshot());
    case Op::REWIND:                 return OnTable<Rewind>(in.getRewind());
    case Op::SWEEP_KEYS:             return Get(in.getSweepKeys());
    case Op::DROP_PARTITION:         return OnTable<DropPartition>(in.getDropPartition());
    case Op::START_CONSUMING:        return Get(in.getStartConsuming());
    case Op::ADD_RECORDS:            return Get(in.getAddRecords(), records);
    case Op::STOP_CONSUMING:         return Get(in.getStopConsuming());
    case Op::ADD_SEGMENT:            return OnTable<AddSegment>(in.getAddSegment(), records);
    case Op::REPLACE_SEGMENT:        return OnTable<ReplaceSegment>(in.getReplaceSegment(), records);
    case Op::CONTINUE_SEGMENT:       return OnTable<ContinueSegment>(in.getContinueSegment(), records);
    case Op::REMOVE_SEGMENT:         return OnTable<RemoveSegment>(in.getRemoveSegment());

    case Op::INVALID:                break;
  }
  // clang-format on
  EPOCHAL_CHECK(!in.isInvalid());  // It would not have passed Check.
  return {};
}

}  // namespace epochal::schema
