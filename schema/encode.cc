#include "schema/encode.h"

#include <algorithm>
#include <utility>

#include "schema/check.h"
#include "schema/fail.h"
#include "schema/record_batch.h"

namespace epochal::schema {
namespace {

using Root = wire::Operation::Builder;

template <typename Op, typename Builder>
void SetStates(const Op& op, Builder out) {
  out.setMv(TextOf(op.mv));
  out.setMerge(op.merge);
  if (!op.partition_states) return;
  auto entries = out.initPartitionStates(op.partition_states->size());
  unsigned at = 0;
  for (const auto& [name, epochs] : *op.partition_states) {
    auto entry = entries[at++];
    entry.setName(TextOf(name));
    auto value = entry.initValue();
    value.setRefreshEpoch(epochs.refresh_epoch);
    value.setLatestEpoch(epochs.latest_epoch);
  }
}

// Sets the members that operations on segments share.
template <typename Op, typename Builder>
Builder SetSegment(const Op& op, Builder out) {
  out.setTable(TextOf(op.table));
  out.setPartition(op.partition);
  out.setSegment(TextOf(op.segment));
  if constexpr (requires { op.records; }) {
    if (op.records.size() != 0) RecordEncoder::Encode(op.records, out.initRecords());
  }
  if constexpr (requires { op.sequence; }) {
    if (op.sequence) out.initSequence().setValue(*op.sequence);
  }
  return out;
}

void Set(const Upgrade& op, Root root) { root.initUpgrade().setLevel(std::max(op.level, 0)); }

void Set(const CreateMv& op, Root root) {
  auto out = root.initCreateMv();
  out.setMv(TextOf(op.mv));
  out.setIvm(op.ivm);
  out.setTaskHistory(op.task_history);
}

void Set(const DropMv& op, Root root) { root.initDropMv().setMv(TextOf(op.mv)); }

void Set(const AlterPartitionStates& op, Root root) {
  SetStates(op, root.initAlterPartitionStates());
}

void Set(const AddTask& op, Root root) {
  auto out = root.initAddTask();
  SetStates(op, out);
  SetTask(op.task, out.initTask());
}

void Set(const CreateTable& op, Root root) {
  auto out = root.initCreateTable();
  out.setTable(TextOf(op.table));
  out.setComparisonType(static_cast<wire::ComparisonType>(op.comparison_type));
  out.setSnapshotMetadata(op.snapshot_metadata);
}

void Set(const DropTable& op, Root root) { root.initDropTable().setTable(TextOf(op.table)); }

void Set(const StartConsuming& op, Root root) {
  SetSegment(op, root.initStartConsuming()).setStartOffset(op.start_offset);
}

void Set(const AddRecords& op, Root root) {
  auto out = SetSegment(op, root.initAddRecords());
  if (op.from_offset) out.initFromOffset().setValue(*op.from_offset);
  if (op.end_offset) out.initEndOffset().setValue(*op.end_offset);
}

void Set(const AddSegment& op, Root root) { SetSegment(op, root.initAddSegment()); }

void Set(const ReplaceSegment& op, Root root) { SetSegment(op, root.initReplaceSegment()); }

void Set(const RemoveSegment& op, Root root) { SetSegment(op, root.initRemoveSegment()); }

void Set(const TakeSnapshot& op, Root root) {
  auto out = root.initTakeSnapshot();
  out.setTable(TextOf(op.table));
  out.setPartition(op.partition);
}

void Set(const OffloadFailure& op, Root root) {
  auto out = SetSegment(op, root.initOffloadFailure());
  if (!op.error.empty()) out.setError(TextOf(op.error));
}

template <typename Op>
absl::StatusOr<Encoded> EncodeAs(const void* operation) {
  const Op& op = *static_cast<const Op*>(operation);
  Draft draft;
  Set(op, draft.root());
  if constexpr (requires { op.records; }) {
    const absl::Status status = RecordEncoder::Check(op.records);
    if (!status.ok()) return At(FormOf(draft.root().which())->name, status);
  }
  return draft.Finish();
}

template <size_t... kAlternatives>
constexpr auto Encoders(std::index_sequence<kAlternatives...> /*all*/) {
  return std::array{&EncodeAs<std::variant_alternative_t<kAlternatives, Operation>>...};
}

}  // namespace

Task TaskOf(wire::Task::Reader task) {
  return {.id = std::string(ViewOf(task.getId())),
          .status = static_cast<TaskStatus>(task.getStatus()),
          .started_at = NumberIf(task.hasStartedAt(), task.getStartedAt()),
          .finished_at = NumberIf(task.hasFinishedAt(), task.getFinishedAt()),
          .error =
              task.hasError() ? std::optional<std::string>(ViewOf(task.getError())) : std::nullopt};
}

void SetTask(const Task& task, wire::Task::Builder out) {
  out.setId(TextOf(task.id));
  out.setStatus(static_cast<wire::TaskStatus>(task.status));
  if (task.started_at) out.initStartedAt().setValue(*task.started_at);
  if (task.finished_at) out.initFinishedAt().setValue(*task.finished_at);
  if (task.error) out.setError(TextOf(*task.error));
}

absl::StatusOr<Encoded> Draft::Finish() {
  capnp::AnyStruct::Reader operation = root().asReader();
  // Dropping zeros saves less than this factor, so a hopeless operation is not copied again.
  const size_t draft_bytes = operation.totalSize().wordCount * sizeof(capnp::word);
  if (draft_bytes > 4 * kMaxOperationBytes) return TooLarge(draft_bytes);
  const kj::Array<capnp::word> canonical = operation.canonicalize();
  const auto* words = reinterpret_cast<const uint64_t*>(canonical.begin());
  return Encoded(words, words + canonical.size());
}

absl::StatusOr<Encoded> Encode(size_t alternative, const void* operation) {
  static constexpr auto kEncoders =
      Encoders(std::make_index_sequence<std::variant_size_v<Operation>>());
  // Cap'n Proto throws only for a text or list beyond its own limits, far past ours.
  return Catching(Error::kLimit, [&] { return kEncoders[alternative](operation); });
}

absl::StatusOr<Encoded> Encode(const Operation& operation) {
  return std::visit([&](const auto& op) { return Encode(operation.index(), &op); }, operation);
}

}  // namespace epochal::schema
