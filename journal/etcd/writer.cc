#include "journal/etcd/writer.h"

#include <utility>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/invariant.h"
#include "base/mutex.h"
#include "journal/etcd/listing.h"
#include "journal/etcd/packing.h"
#include "journal/group_commit.h"

namespace epochal::journal::etcd {
namespace {

absl::Status NotStored(const absl::Status& why) { return absl::AbortedError(why.message()); }

// Whether a commit that did not answer "done" took effect all the same. An attempt that was not
// answered may have, and so may one that etcd applied and then refused for its quota.
absl::Status Settle(const Term& term, const std::string& key, std::string_view piece, Position end,
                    const absl::Status& failure, bool in_flight) {
  Keyspace& keys = *term.keys();
  const absl::StatusOr<Meta> meta = keys.Look(UINT64_MAX);
  if (!meta.ok()) return failure;
  if (meta->head == end) return absl::OkStatus();
  if (meta->head.index < end.index) return in_flight ? failure : NotStored(failure);
  if (meta->start.index >= end.index) return failure;  // It has been trimmed, whatever it was.
  const absl::StatusOr<Reply> stored =
      keys.client().Run(Transaction().Get({key}, 0, meta->revision));
  if (!stored.ok()) return failure;
  return stored->found.at(0).value() == piece ? absl::OkStatus() : NotStored(failure);
}

class GroupWriter : public Appender {
 public:
  GroupWriter(std::shared_ptr<Term> term, StoreId store, Position head, Settings settings,
              StopSignal& stop)
      : Appender(head.index, settings, stop), term_(std::move(term)), store_(store), head_(head) {}

  absl::Status CheckLease() const override { return term_->CheckLease(); }

  absl::StatusOr<Position> Rotate() override {
    RETURN_IF_ERROR(group_.Drain());
    RETURN_IF_ERROR(RecordCheckpoint(*term_, head_.index, {head_.checksum}));
    return head_;
  }

  absl::Status RecordProgress() override {
    if (!stop_.running()) Resign();
    const MutexLock lock(lease_mutex_);
    if (resigned_) return absl::OkStatus();
    ASSIGN_OR_RETURN(const bool held, term_->Renew());
    return held ? absl::OkStatus() : stop_.Stop(term_->Lost());
  }

  absl::Status Trim(uint64_t first_index) override { return TrimTo(*term_, first_index - 1); }

  absl::Status Close() override {
    absl::Status drained = group_.Drain();
    Resign();
    return drained;
  }

 private:
  void Resign() {
    const MutexLock lock(lease_mutex_);
    if (!std::exchange(resigned_, true)) term_->Resign();
  }

  absl::Status WriteFrame(FrameBuilder& frame, uint64_t last_index) override {
    EPOCHAL_CHECK(head_.index + frame.records() == last_index);
    ASSIGN_OR_RETURN(head_, AppendFrame(*term_, store_, head_, frame, Now()));
    // etcd answers again, and a host whose commit has succeeded expects its reads to.
    if (!term_->CheckLease().ok()) RecordProgress().IgnoreError();
    return absl::OkStatus();
  }

  const std::shared_ptr<Term> term_;
  const StoreId store_;
  Position head_;      // Changed only by the thread that is writing a frame.
  Mutex lease_mutex_;  // Held while the lease is renewed or revoked.
  bool resigned_ ABSL_GUARDED_BY(lease_mutex_) = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Appender>> Listing::Continue(const End& end,
                                                            Appender::Settings settings,
                                                            StopSignal& stop) const {
  if (term_ == nullptr)
    return absl::UnavailableError("only a writer can append to " + keys_->name());
  return std::make_unique<GroupWriter>(term_, identity().id, end.position, settings, stop);
}

absl::StatusOr<Position> AppendFrame(const Term& term, StoreId store, Position head,
                                     FrameBuilder& frame, int64_t time) {
  Keyspace& keys = *term.keys();
  const std::string packed = Pack(frame.Seal({store}, head, time));
  const std::string_view bytes = packed;
  const Position end = Load<FrameHeader>(bytes.data()).end();
  const auto put = [&](size_t piece) {
    return term.Fenced()
        .If(keys.MetaKey("head"), TextOf(head))
        .Put(keys.FrameKey(end.index, piece), bytes.substr(piece * kPieceBytes, kPieceBytes));
  };
  // Readers stop at the head, so these count for nothing until it moves.
  for (size_t piece = 1; piece * kPieceBytes < bytes.size(); ++piece) {
    if (const absl::Status stored = term.Run(put(piece)); !stored.ok()) return NotStored(stored);
  }
  bool doubt = false;
  const absl::StatusOr<Reply> reply =
      keys.client().Run(put(0).Put(keys.MetaKey("head"), TextOf(end)), &doubt);
  if (reply.ok() && reply->succeeded) return end;
  if (reply.ok() && !doubt) return NotStored(term.Lost());
  // Once the conditions have failed they never hold again, so no attempt can still land.
  RETURN_IF_ERROR(Settle(term, keys.FrameKey(end.index), bytes.substr(0, kPieceBytes), end,
                         reply.ok() ? term.Lost() : reply.status(), doubt && !reply.ok()));
  return end;
}

absl::Status RecordCheckpoint(const Term& term, uint64_t index, Checkpoint checkpoint) {
  Keyspace& keys = *term.keys();
  // Each attempt names the value that it replaces, so one that comes late undoes nothing.
  for (bool tried = false;; tried = true) {
    ASSIGN_OR_RETURN(const Meta meta, keys.Look(index));
    std::optional<std::string> known;
    if (const auto at = meta.checkpoints.find(index); at != meta.checkpoints.end()) {
      const Checkpoint& before = at->second;
      if (before.state_hash &&
          checkpoint.state_hash.value_or(*before.state_hash) != before.state_hash) {
        return absl::DataLossError(
            fmt::format("{} has another stateHash at index {}", keys.name(), index));
      }
      if (!checkpoint.state_hash) checkpoint.state_hash = before.state_hash;
      if (checkpoint.bundle.empty()) checkpoint.bundle = before.bundle;
      known = TextOf(before);
    }
    if (known == TextOf(checkpoint)) return absl::OkStatus();
    if (tried) return term.Lost();
    const std::string key = keys.CheckpointKey(index);
    ASSIGN_OR_RETURN(const Reply reply,
                     keys.client().Run(term.Fenced().If(key, known).Put(key, TextOf(checkpoint))));
    if (reply.succeeded) return absl::OkStatus();
  }
}

absl::Status TrimTo(const Term& term, uint64_t index) {
  Keyspace& keys = *term.keys();
  ASSIGN_OR_RETURN(const Meta meta, keys.Look(index));
  if (index <= meta.start.index) return absl::OkStatus();
  const auto at = meta.checkpoints.find(index);
  if (at == meta.checkpoints.end() || at->second.bundle.empty()) {
    return absl::FailedPreconditionError(
        fmt::format("{} has no bundle at index {}", keys.name(), index));
  }
  // The checkpoint goes with the next trim, so a late copy of this one does nothing.
  return term.Run(term.Fenced()
                      .If(keys.CheckpointKey(index), TextOf(at->second))
                      .Put(keys.MetaKey("start"), TextOf(Position{index, at->second.checksum}))
                      .Delete({keys.FrameKey(0), keys.FrameKey(index + 1)})
                      .Delete({keys.CheckpointKey(0), keys.CheckpointKey(index)}));
}

}  // namespace epochal::journal::etcd
