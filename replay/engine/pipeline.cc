// The part of Engine that commits operations.
#include "base/text.h"
#include "replay/engine/engine.h"
#include "replay/engine/result_size.h"
#include "replay/log.h"

namespace epochal::replay {
namespace {

uint64_t SpaceFor(const state::Prepared& prepared) {
  return journal::FrameBuilder::SpaceFor(prepared.words.size_bytes());
}

}  // namespace

Pending Engine::Prepare(absl::StatusOr<schema::Encoded> encoded) const {
  Pending pending;
  const absl::Status status = Catching(Error::kIo, [&]() -> absl::Status {
    if (!leading_) {
      return Fail(Reason::kFollower, "{} is a follower; promote it, or commit to the writer",
                  directory_);
    }
    ASSIGN_OR_RETURN(pending.encoded, std::move(encoded));
    const absl::Status checked = state::Prepare(pending.encoded, key_seed_, pending.prepared);
    // This build encoded it, so a choice that is unknown here is just a wrong number.
    return absl::IsUnimplemented(checked) ? MakeError(Error::kInvalid, MessageOf(checked))
                                          : checked;
  });
  if (!status.ok()) pending.answer = status;
  return pending;
}

std::span<Pending> Engine::Submit(std::span<Pending> operations, CommitOptions options,
                                  size_t result_bytes) {
  const std::lock_guard lock(commit_mutex_);
  size_t answered = 0;
  size_t held = 0;
  for (Pending& pending : operations) {
    ++answered;
    if (pending.answer.ok()) {
      const std::optional<uint64_t> if_index = std::exchange(options.if_index, std::nullopt);
      pending.rests_on = state_.index;
      if (stop_.ok() && if_index && *if_index != state_.index) {
        pending.answer = Catching(Error::kIo, [&] { return NotAt(*if_index, state_.index); });
        break;
      }
      pending.answer = Admit(pending.prepared);
      pending.rests_on = state_.index;
    }
    if (pending.answer.ok()) {
      if (result_bytes != SIZE_MAX && (held += SizeOf(*pending.answer)) >= result_bytes) break;
    } else if (!options.keep_going || !stop_.ok() || state::IsFatal(pending.answer.status())) {
      break;
    }
  }
  WakeCheckpointerIfDue();
  return operations.first(answered);
}

absl::Status Engine::Reserve(uint64_t space) {
  RETURN_IF_ERROR(stop_);
  return Catching(Error::kIo,
                  [&] { return AsIo(MakingRoom([&] { return journal_->Reserve(space); })); });
}

absl::StatusOr<Result> Engine::Admit(const state::Prepared& prepared) {
  RETURN_IF_ERROR(Reserve(SpaceFor(prepared)));
  return ApplyReserved(prepared);
}

absl::StatusOr<Result> Engine::ApplyReserved(const state::Prepared& prepared) {
  // A reader must not see an index that the journal has yet to hear of.
  const std::lock_guard lock(state_mutex_);
  absl::StatusOr<Result> answer = Catching(Error::kIo, [&] {
    absl::StatusOr<Result> applied = state::Apply(prepared, state_, work_);
    if (!applied.ok()) return applied;
    watch_.Applied(prepared.checked.operation, state_.index);
    journal_->Append(schema::BytesOf(prepared.words));
    if (busy_) busy_->Note(prepared, state_);
    return applied;
  });
  if (!state::IsFatal(answer.status())) return answer;
  stop_ = StoppedBy(Catching(
      Error::kIo, [&] { return Reworded(answer.status(), StoppedMessage(answer.status())); }));
  return stop_;
}

void Engine::Await(std::span<Pending> operations) {
  for (Pending& pending : operations) {
    if (state::IsFatal(pending.answer.status())) continue;
    try {
      // A refusal changed nothing, so its outcome cannot be unknown.
      const absl::Status durable = pending.answer.ok() ? journal_->WaitDurable(pending.rests_on)
                                                       : journal_->Drain(pending.rests_on);
      if (!durable.ok()) pending.answer = durable;
    } catch (const std::bad_alloc&) {  // While it described a failed write.
      pending.answer = absl::UnknownError("");
    }
    if (!pending.answer.ok()) continue;
    Catching(Error::kIo, [&] {
      watch_.Durable(pending.prepared.checked.operation, *pending.answer, options_.logger);
      return absl::OkStatus();
    }).IgnoreError();  // The answer stands, even if there is no memory to log it.
  }
}

absl::StatusOr<Result> Engine::Commit(absl::StatusOr<schema::Encoded> encoded,
                                      CommitOptions options) {
  Pending pending = Prepare(std::move(encoded));
  pending.prepared.detail = state::Detail::kOutcomes;
  Await(Submit({&pending, 1}, options));
  return std::move(pending.answer);
}

std::vector<absl::StatusOr<Result>> Engine::CommitAll(std::span<const Operation> operations,
                                                      CommitOptions options) {
  std::vector<absl::StatusOr<Result>> answers;
  std::vector<Pending> pending;
  const absl::Status room = Catching(Error::kIo, [&] {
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

absl::StatusOr<std::vector<Result>> Engine::CommitAllOrNone(std::span<const Operation> operations) {
  std::vector<Pending> pending;
  std::vector<Result> results;
  results.reserve(operations.size());
  for (const Operation& operation : operations) {
    RETURN_IF_ERROR(pending.emplace_back(Prepare(schema::Encode(operation))).answer.status());
  }
  if (pending.empty()) return results;
  const absl::Status submitted = SubmitAllOrNone(pending);
  if (state::IsFatal(submitted)) return submitted;
  if (!submitted.ok()) {
    RETURN_IF_ERROR(journal_->Drain(UINT64_MAX));  // What it was refused for must be durable.
    return submitted;
  }
  Await(pending);
  for (Pending& one : pending) {
    ASSIGN_OR_RETURN(results.emplace_back(), std::move(one.answer));
  }
  return results;
}

absl::Status Engine::SubmitAllOrNone(std::span<Pending> operations) {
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
  const std::lock_guard lock(commit_mutex_);
  RETURN_IF_ERROR(Reserve(space));
  if (operations.size() > 1) {
    state::State trial = state_;
    uint64_t work = 0;
    for (const Pending& pending : operations) {
      RETURN_IF_ERROR(state::Apply(pending.prepared, trial, work).status());
    }
  }
  for (Pending& pending : operations) {
    pending.answer = ApplyReserved(pending.prepared);
    RETURN_IF_ERROR(pending.answer.status());
    pending.rests_on = state_.index;
  }
  WakeCheckpointerIfDue();
  return absl::OkStatus();
}

absl::Status Engine::CommitFailure(const OffloadFailure& failure) {
  const absl::Status commit = CommitTyped(failure).status();
  watch_.Settle(failure.table, commit);
  if (commit.ok() || absl::IsNotFound(commit)) return absl::OkStatus();
  absl::Status lost = At(
      fmt::format("a restart would forget the offload failure of table {}", Quote(failure.table)),
      commit);
  Log(options_.logger, Severity::kError, MessageOf(lost));
  return lost;
}

absl::Status NotAt(uint64_t expected, uint64_t index) {
  return Fail(Error::kStale, "the store is at index {}, not {}; nothing was applied", index,
              expected);
}

}  // namespace epochal::replay
