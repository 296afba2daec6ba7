#include "replay/engine/pipeline.h"

#include "base/boundaries.h"
#include "replay/engine/result_size.h"
#include "schema/encode.h"

namespace epochal::replay {
namespace {

uint64_t SpaceFor(const state::Prepared& prepared) {
  return journal::FrameBuilder::SpaceFor(prepared.words.size_bytes());
}

// The error for a group of operations that failed after its first was queued. `why` alone would say
// that nothing was applied. Such a failure has always stopped the store.
absl::Status PartlyStored(const absl::Status& why) noexcept try {
  if (absl::IsUnknown(why)) return why;
  return Fail(Error::kUnknown, "{}. Some of the changes may be stored: see `epochal log`",
              MessageOf(why));
} catch (const std::bad_alloc&) {
  return absl::UnknownError("");
}

}  // namespace

Pending CommitPipeline::Prepare(absl::StatusOr<schema::Encoded> encoded) const {
  Pending pending;
  const absl::Status status = OperationStep([&]() -> absl::Status {
    if (sequencer_.journal() == nullptr) {
      return Fail(Reason::kFollower, "{} is a follower; promote it, or commit to the writer",
                  directory_);
    }
    ASSIGN_OR_RETURN(pending.encoded, std::move(encoded));
    const absl::Status checked =
        state::Prepare(pending.encoded, state_.key_seed(), pending.prepared);
    // This build encoded it, so a choice that is unknown here is just a wrong number.
    return absl::IsUnimplemented(checked) ? MakeError(Error::kInvalid, MessageOf(checked))
                                          : checked;
  });
  if (!status.ok()) pending.answer = status;
  return pending;
}

std::span<Pending> CommitPipeline::Submit(std::span<Pending> operations, CommitOptions options,
                                          size_t result_bytes) {
  MutexLock turn(sequencer_.mutex());
  size_t answered = 0;
  size_t held = 0;
  for (Pending& pending : operations) {
    ++answered;
    if (pending.answer.ok()) {
      const std::optional<uint64_t> if_index = std::exchange(options.if_index, std::nullopt);
      pending.rests_on = state_.index();
      if (stop_.running() && if_index && *if_index != pending.rests_on) {
        pending.answer = OperationStep([&] { return NotAt(*if_index, pending.rests_on); });
        break;
      }
      const absl::Status room = sequencer_.Reserve(SpaceFor(pending.prepared));
      pending.answer = room.ok() ? sequencer_.Apply(pending.prepared) : room;
      pending.rests_on = state_.index();
    }
    if (pending.answer.ok()) {
      if (result_bytes != SIZE_MAX && (held += SizeOf(*pending.answer)) >= result_bytes) break;
    } else if (!options.keep_going || !stop_.running() || state::IsFatal(pending.answer.status())) {
      break;
    }
  }
  turn.Unlock();
  AfterSubmit();
  return operations.first(answered);
}

void CommitPipeline::AfterSubmit() {
  state_.WakeWaiters();
  checkpointer_.WakeIfDue();
}

void CommitPipeline::Await(std::span<Pending> operations) {
  for (Pending& pending : operations) {
    if (state::IsFatal(pending.answer.status())) continue;
    journal::Appender& journal = *sequencer_.journal();
    // A refusal changed nothing, so its outcome cannot be unknown.
    const absl::Status durable = OperationStep([&] {
      return pending.answer.ok() ? journal.WaitDurable(pending.rests_on)
                                 : journal.Drain(pending.rests_on);
    });
    if (!durable.ok()) pending.answer = stop_.StopIfBroken(durable);
    if (!pending.answer.ok()) continue;
    for (const auto& observer : observers_) observer->Durable(pending.prepared, *pending.answer);
  }
}

absl::StatusOr<Result> CommitPipeline::Commit(absl::StatusOr<schema::Encoded> encoded,
                                              CommitOptions options) {
  Pending pending = Prepare(std::move(encoded));
  pending.prepared.detail = state::Detail::kOutcomes;
  Await(Submit({&pending, 1}, options));
  return std::move(pending.answer);
}

std::vector<absl::StatusOr<Result>> CommitPipeline::CommitAll(std::span<const Operation> operations,
                                                              CommitOptions options) {
  std::vector<absl::StatusOr<Result>> answers;
  std::vector<Pending> pending;
  const absl::Status room = PublicCall([&] {
    answers.reserve(operations.size());
    pending.reserve(operations.size());
    return absl::OkStatus();
  });
  if (!room.ok()) return {room};
  for (const Operation& operation : operations) {
    pending.push_back(Prepare(schema::Encode(operation)));
    pending.back().prepared.detail = state::Detail::kOutcomes;
  }
  const std::span<Pending> submitted = Submit(pending, options);
  Await(submitted);
  for (Pending& one : submitted) answers.push_back(std::move(one.answer));
  return answers;
}

absl::StatusOr<std::vector<Result>> CommitPipeline::CommitAllOrNone(
    std::span<const Operation> operations) {
  std::vector<Pending> pending;
  std::vector<Result> results;
  results.reserve(operations.size());
  for (const Operation& operation : operations) {
    RETURN_IF_ERROR(pending.emplace_back(Prepare(schema::Encode(operation))).answer.status());
  }
  if (pending.empty()) return results;
  const absl::Status submitted = SubmitAllOrNone(pending);
  if (state::IsFatal(submitted) || absl::IsUnknown(submitted)) return submitted;
  if (!submitted.ok()) {
    RETURN_IF_ERROR(
        sequencer_.journal()->Drain(UINT64_MAX));  // What it was refused for must be durable.
    return submitted;
  }
  Await(pending);
  for (Pending& one : pending) {
    if (!one.answer.ok())
      return results.empty() ? one.answer.status() : PartlyStored(one.answer.status());
    results.push_back(*std::move(one.answer));
  }
  return results;
}

absl::Status CommitPipeline::SubmitAllOrNone(std::span<Pending> operations) {
  uint64_t space = 0;
  uint64_t bytes = 0;
  for (const Pending& pending : operations) {
    space += SpaceFor(pending.prepared);
    bytes += pending.prepared.words.size_bytes();
  }
  if (bytes > kMaxOperationBytes) {  // They may have to share a frame.
    return Fail(Error::kLimit, "the changes take more than {} MiB together; divide them",
                kMaxOperationBytes >> 20);
  }
  MutexLock turn(sequencer_.mutex());
  RETURN_IF_ERROR(sequencer_.Reserve(space));
  if (operations.size() > 1) {
    ASSIGN_OR_RETURN(state::State trial, state_.Copy());
    uint64_t work = 0;
    for (const Pending& pending : operations) {
      RETURN_IF_ERROR(stop_.StopIfBroken(state::Apply(pending.prepared, trial, work).status()));
    }
  }
  for (Pending& pending : operations) {
    pending.answer = sequencer_.Apply(pending.prepared);
    if (!pending.answer.ok() && &pending != &operations[0])
      return PartlyStored(pending.answer.status());
    RETURN_IF_ERROR(pending.answer.status());
    pending.rests_on = state_.index();
  }
  turn.Unlock();
  AfterSubmit();
  return absl::OkStatus();
}

absl::Status NotAt(uint64_t expected, uint64_t index) {
  return Fail(Error::kStale, "the store is at index {}, not {}; nothing was applied", index,
              expected);
}

}  // namespace epochal::replay
