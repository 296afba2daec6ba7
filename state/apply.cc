#include "state/apply.h"

#include <algorithm>

#include "base/boundaries.h"
#include "state/mv/handlers.h"
#include "state/upsert/handlers/handlers.h"

namespace epochal::state {
namespace {

// An operation's fixed replay cost, and how many times faster bytes are scanned than applied.
constexpr uint64_t kWorkPerOperation = 512;
constexpr uint64_t kScannedBytesPerWork = 8;

Outcome Handle(wire::Upgrade::Reader op, Context& context) {
  if (op.getLevel() > kNewestLevel) {
    return Fail(Error::kLevel, "level {} needs a newer release; this one goes up to level {}",
                op.getLevel(), kNewestLevel);
  }
  context.state.level = std::max(context.state.level, static_cast<int>(op.getLevel()));
  return context.committed;
}

Outcome Dispatch(wire::Operation::Reader op, Context& context) {
  using Op = wire::Operation;
  // clang-format off
  switch (op.which()) {
    case Op::UPGRADE:                return Handle(op.getUpgrade(), context);
    case Op::CREATE_MV:              return Handle(op.getCreateMv(), context);
    case Op::DROP_MV:                return Handle(op.getDropMv(), context);
    case Op::ALTER_PARTITION_STATES: return Handle(op.getAlterPartitionStates(), context);
    case Op::ADD_TASK:               return Handle(op.getAddTask(), context);
    case Op::CREATE_TABLE:           return Handle(op.getCreateTable(), context);
    case Op::DROP_TABLE:             return Handle(op.getDropTable(), context);
    case Op::START_CONSUMING:        return Handle(op.getStartConsuming(), context);
    case Op::ADD_RECORDS:            return Handle(op.getAddRecords(), context);
    case Op::ADD_SEGMENT:            return Handle(op.getAddSegment(), context);
    case Op::REPLACE_SEGMENT:        return Handle(op.getReplaceSegment(), context);
    case Op::REMOVE_SEGMENT:         return Handle(op.getRemoveSegment(), context);
    case Op::TAKE_SNAPSHOT:          return Handle(op.getTakeSnapshot(), context);
    case Op::OFFLOAD_FAILURE:        return Handle(op.getOffloadFailure(), context);
    case Op::SYNC_PARTITIONS:        return Handle(op.getSyncPartitions(), context);
    case Op::BASE_CHANGE:            return Handle(op.getBaseChange(), context);
    case Op::INVALIDATE_MV:          return Handle(op.getInvalidateMv(), context);
    case Op::RENAME_BASE_TABLE:      return Handle(op.getRenameBaseTable(), context);
    case Op::ALTER_MV:               return Handle(op.getAlterMv(), context);
    case Op::BEGIN_REFRESH:          return Handle(op.getBeginRefresh(), context);
    case Op::BEGIN_BATCH:            return Handle(op.getBeginBatch(), context);
    case Op::COMMIT_BATCH:           return Handle(op.getCommitBatch(), context);
    case Op::FINISH_REFRESH:         return Handle(op.getFinishRefresh(), context);
    case Op::ALTER_TABLE:            return Handle(op.getAlterTable(), context);
    case Op::STOP_CONSUMING:         return Handle(op.getStopConsuming(), context);
    case Op::CONTINUE_SEGMENT:       return Handle(op.getContinueSegment(), context);
    case Op::REWIND:                 return Handle(op.getRewind(), context);
    case Op::SWEEP_KEYS:             return Handle(op.getSweepKeys(), context);
    case Op::REBUILD_TABLE:          return Handle(op.getRebuildTable(), context);
    case Op::CONFIRM_REBUILD:        return Handle(op.getConfirmRebuild(), context);
    case Op::INVALID:                break;
  }
  // clang-format on
  return Fail(Error::kInvalid, "not an operation");
}

absl::Status NeedsLevel(const schema::Checked& checked, int level) {
  return Fail(Error::kLevel, "{}{}needs level {}, and the store is at level {}; upgrade it first",
              checked.level_member, checked.level_member.empty() ? "" : ": ", checked.level, level);
}

}  // namespace

absl::Status Prepare(schema::Words words, uint64_t key_seed, Prepared& prepared) {
  const absl::StatusOr<schema::Checked> checked = schema::Check(words);
  if (!checked.ok()) return checked.status();
  prepared.words = words;
  prepared.checked = *checked;
  HashRecords(checked->records, key_seed, prepared.hashes);
  return absl::OkStatus();
}

absl::StatusOr<Result> Apply(const Prepared& prepared, State& state, uint64_t& work) {
  const schema::Checked& checked = prepared.checked;
  Context context{state, prepared, {state.index + 1}};
  Outcome outcome = OperationStep([&]() -> Outcome {
    if (checked.level > state.level) return NeedsLevel(checked, state.level);
    return Dispatch(checked.operation, context);
  });
  if (!outcome.ok()) return At(checked.form->name, outcome.status());
  ++state.index;
  work += kWorkPerOperation + prepared.words.size_bytes() +
          context.scanned_bytes / kScannedBytesPerWork;
  return outcome;
}

bool IsFatal(const absl::Status& status) {
  return absl::IsDataLoss(status) || absl::IsUnavailable(status);
}

}  // namespace epochal::state
