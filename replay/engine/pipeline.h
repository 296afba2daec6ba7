#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "base/latency_meter.h"
#include "epochal/operations.h"
#include "epochal/options.h"
#include "replay/checkpoint/checkpointer.h"
#include "replay/engine/block.h"
#include "replay/engine/flusher.h"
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
  // Set in the first operation of each Submit.
  std::optional<LatencyMeter::Clock::time_point> submitted;
};

// A commit has three steps, and none of them throws.
//
//   Prepare  checks the operation's form and hashes its keys. It takes no lock.
//   Submit   locks the parts that the operation reaches, applies it, and queues it in the journal.
//   Await    waits, under no lock of the engine, until the journal has synced it.
//
// So an operation is applied before it is durable, and the next can be applied during its sync.
// Whoever has seen its effect, in a result, a refusal or a read, waits for that sync too,
// unless they asked for what is provisional.
class CommitPipeline {
 public:
  CommitPipeline(std::string directory, const Block::Parts& parts, Checkpointer& checkpointer,
                 Flusher& flusher)
      : directory_(std::move(directory)),
        parts_(parts),
        checkpointer_(checkpointer),
        flusher_(flusher) {}

  absl::Status CheckLeading() const;

  Pending Prepare(absl::StatusOr<schema::Encoded> encoded,
                  state::Detail detail = state::Detail::kCounts) const;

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

  // The first two steps. The flusher takes it from there.
  absl::StatusOr<Result> CommitProvisionally(absl::StatusOr<schema::Encoded> encoded,
                                             CommitOptions options);

  // The same two, for an operation that is prepared.
  absl::StatusOr<Result> CommitPrepared(Pending pending, CommitOptions options);
  absl::StatusOr<Result> CommitPreparedProvisionally(Pending pending, CommitOptions options);

  // Tells the observers of an operation that was accepted, once it is durable.
  void ObserveLater(Pending accepted, const Result& result) noexcept;

  // Commits none of the operations if any would be refused. A crash may still keep a prefix, and so
  // may a stop of the store: the error is then kUnknown.
  absl::StatusOr<std::vector<Result>> CommitAllOrNone(std::span<const Operation> operations);

  Latency latency() const { return latency_.Read(); }  // See Metrics::commits.

 private:
  struct Rules {
    CommitOptions options{};
    size_t result_bytes = SIZE_MAX;
    bool all_or_none = false;
  };

  std::span<Pending> SubmitBy(std::span<Pending> operations, const Rules& rules);

  // The first operation is well formed. Returns how many got an answer. After an error, none did.
  absl::StatusOr<size_t> SubmitBlock(std::span<Pending> operations, const Rules& rules);
  static absl::StatusOr<size_t> ApplyInTurn(std::span<Pending> operations, const Rules& rules,
                                            Block& block);

  void Observe(const state::Prepared& durable, const Result& result) const;

  const std::string directory_;
  const Block::Parts parts_;
  Checkpointer& checkpointer_;
  Flusher& flusher_;
  LatencyMeter latency_;
};

// The refusal of a commit that expected another index.
absl::Status NotAt(uint64_t expected, uint64_t index);

}  // namespace epochal::replay
