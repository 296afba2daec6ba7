#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "epochal/operations.h"
#include "epochal/options.h"
#include "replay/checkpoint/checkpointer.h"
#include "replay/engine/sequencer.h"
#include "schema/wire.h"

namespace epochal::replay {

// An operation on its way through a commit. It cannot be copied: `prepared` points into `encoded`.
struct Pending {
  Pending() = default;
  Pending(Pending&&) = default;
  Pending& operator=(Pending&&) = default;

  schema::Encoded encoded;
  state::Prepared prepared;
  absl::StatusOr<Result> answer = Result();  // An error from the start if its form is bad.
  uint64_t rests_on = 0;  // The index that must be durable before the answer is given.
};

// A commit has three steps, and none of them throws.
//
//   Prepare  checks the operation's form and hashes its keys. It takes no lock.
//   Submit   waits for the Sequencer's lock, applies the operation, and queues it in the journal.
//   Await    waits, under no lock of the engine, until the journal has synced it.
//
// So an operation is applied before it is durable, and the next can be applied during its sync.
// Whoever has seen its effect, in a result, a refusal or a read, waits for that sync too.
class CommitPipeline {
 public:
  CommitPipeline(std::string directory, Sequencer& sequencer, GuardedState& state,
                 Checkpointer& checkpointer, const Observers& observers, journal::StopSignal& stop)
      : directory_(std::move(directory)),
        sequencer_(sequencer),
        state_(state),
        checkpointer_(checkpointer),
        observers_(observers),
        stop_(stop) {}

  Pending Prepare(absl::StatusOr<schema::Encoded> encoded) const;

  // Returns the first operations, those that got an answer. It stops early once their results take
  // `result_bytes`.
  std::span<Pending> Submit(std::span<Pending> operations, CommitOptions options,
                            size_t result_bytes = SIZE_MAX);

  // Makes the answers final. Until then, none may be shown to anyone.
  void Await(std::span<Pending> operations);

  // All three steps, with the outcome of each record.
  absl::StatusOr<Result> Commit(absl::StatusOr<schema::Encoded> encoded, CommitOptions options);
  std::vector<absl::StatusOr<Result>> CommitAll(std::span<const Operation> operations,
                                                CommitOptions options);

  // Commits none of the operations if any would be refused. A crash may still keep a prefix, and so
  // may a stop of the store: the error is then kUnknown.
  absl::StatusOr<std::vector<Result>> CommitAllOrNone(std::span<const Operation> operations);

 private:
  absl::Status SubmitAllOrNone(std::span<Pending> operations);
  void AfterSubmit();

  const std::string directory_;
  Sequencer& sequencer_;
  GuardedState& state_;
  Checkpointer& checkpointer_;
  const Observers& observers_;
  journal::StopSignal& stop_;
};

// The refusal of a commit that expected another index.
absl::Status NotAt(uint64_t expected, uint64_t index);

}  // namespace epochal::replay
