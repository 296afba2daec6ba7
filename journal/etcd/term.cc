#include "journal/etcd/term.h"

#include <random>

#include <fmt/core.h>

#include "base/errors.h"

namespace epochal::journal::etcd {
namespace {

// A count for operators, and a random part so that a claimant can recognize its own term on retry.
std::string DrawTerm(uint64_t count) {
  std::random_device random;
  return fmt::format("{} {:08x}{:08x}", count, random(), random());
}

uint64_t CountIn(const std::optional<std::string>& term) {
  return std::strtoull(term.value_or("0").c_str(), nullptr, 10);
}

absl::Status HeldBy(const Keyspace& keys, std::string_view writer) {
  return MakeError(
      Reason::kLocked,
      fmt::format("another writer holds {} ({}); wait until its lease ends, or take over by force "
                  "(--take-over)",
                  keys.name(), writer));
}

}  // namespace

Term::Term(std::shared_ptr<Keyspace> keys, Claim claim, const std::optional<std::string>& last)
    : keys_(std::move(keys)), claim_(std::move(claim)), value_(DrawTerm(CountIn(last) + 1)) {}

absl::StatusOr<std::shared_ptr<Term>> Term::Take(const std::shared_ptr<Keyspace>& keys,
                                                 const Claim& claim) {
  ASSIGN_OR_RETURN(const Meta meta, keys->Look(UINT64_MAX));
  if (meta.writer && meta.writer != claim.writer && !claim.force)
    return HeldBy(*keys, *meta.writer);
  std::shared_ptr<Term> term(new Term(keys, claim, meta.term));
  term->renewed_ = claim.timers->Now();
  ASSIGN_OR_RETURN(term->lease_, keys->client().GrantLease(claim.lease));
  absl::Status taken = term->Depose(meta);
  if (taken.ok()) taken = term->ClearPieces();
  if (taken.ok()) return term;
  term->Resign();
  // Losing the race to another claimant does not stop this replica, which goes on following.
  return ReasonOf(taken) == Reason::kStopped ? MakeError(Reason::kLocked, MessageOf(taken)) : taken;
}

absl::Status Term::Depose(const Meta& seen) const {
  Transaction takeover;
  takeover.If(keys_->MetaKey("term"), seen.term)
      .Put(keys_->MetaKey("writer"), claim_.writer, lease_);
  if (!seen.writer && !claim_.force) takeover.If(keys_->MetaKey("writer"), std::nullopt);
  ASSIGN_OR_RETURN(const bool begun, Begin(takeover));
  return begun ? absl::OkStatus() : Lost();
}

// The last writer may have left pieces of a frame that it never committed. Their deletion changes
// the term again, so that a delayed duplicate of the request cannot delete this writer's frames.
absl::Status Term::ClearPieces() {
  ASSIGN_OR_RETURN(const Meta meta, keys_->Look(UINT64_MAX));
  Transaction clearing = Fenced();
  clearing.Delete({keys_->FrameKey(meta.head.index + 1), keys_->FrameKey(UINT64_MAX)});
  value_ = DrawTerm(CountIn(value_));
  ASSIGN_OR_RETURN(const bool begun, Begin(clearing));
  return begun ? absl::OkStatus() : Lost();
}

absl::StatusOr<std::shared_ptr<Term>> Term::Bootstrap(const std::shared_ptr<Keyspace>& keys,
                                                      Position start) {
  ASSIGN_OR_RETURN(const Meta meta, keys->Look(UINT64_MAX));
  std::shared_ptr<Term> term(new Term(keys, {}, meta.term));
  Transaction bootstrap;
  bootstrap.If(keys->MetaKey("store"), std::nullopt)
      .If(keys->MetaKey("term"), meta.term)
      .Delete({keys->FrameKey(0), keys->FrameKey(UINT64_MAX)})
      .Delete({keys->CheckpointKey(0), keys->CheckpointKey(UINT64_MAX)})
      .Put(keys->MetaKey("start"), TextOf(start))
      .Put(keys->MetaKey("head"), TextOf(start));
  ASSIGN_OR_RETURN(const bool begun, term->Begin(bootstrap));
  if (!begun)
    return absl::AlreadyExistsError(
        keys->name() + " is being given a store by another; try again, to attach to it");
  return term;
}

absl::StatusOr<bool> Term::Begin(Transaction& transaction) const {
  const std::string key = keys_->MetaKey("term");
  ASSIGN_OR_RETURN(const Reply reply,
                   keys_->client().Run(transaction.Put(key, value_).Else().Get({key})));
  return reply.succeeded || reply.found.at(0).value() == value_;
}

absl::Status Term::Reveal(Identity identity, const std::string& archive) const {
  return Run(Fenced().Put(keys_->MetaKey("store"), TextOf(identity, archive)));
}

Transaction Term::Fenced() const { return Transaction().If(keys_->MetaKey("term"), value_); }

absl::Status Term::Run(const Transaction& fenced) const {
  ASSIGN_OR_RETURN(const Reply reply, keys_->client().Run(fenced));
  return reply.succeeded ? absl::OkStatus() : Lost();
}

absl::Status Term::Lost() const {
  return MakeError(Reason::kStopped, "another writer has taken over " + keys_->name());
}

absl::Status Term::CheckLease(std::chrono::nanoseconds margin) const {
  if (claim_.timers->Now() + margin < renewed_.load() + claim_.lease) return absl::OkStatus();
  return MakeError(Reason::kLeaseExpired,
                   fmt::format("this writer could not renew its lease on {}, so a standby may have "
                               "taken over; try again once it reaches etcd",
                               keys_->name()));
}

absl::StatusOr<bool> Term::Renew() {
  const std::chrono::nanoseconds sent = claim_.timers->Now();
  ASSIGN_OR_RETURN(const bool alive, keys_->client().RenewLease(lease_));
  Transaction check = Fenced();
  int64_t lease = lease_;
  if (!alive) {  // An expired lease does no harm unless another writer has taken over.
    ASSIGN_OR_RETURN(lease, keys_->client().GrantLease(claim_.lease));
    check.Put(keys_->MetaKey("writer"), claim_.writer, lease);
  }
  ASSIGN_OR_RETURN(const Reply reply, keys_->client().Run(check));
  lease_ = lease;
  if (reply.succeeded) renewed_ = sent;
  return reply.succeeded;
}

// If the revocation fails, the lease expires by itself.
void Term::Resign() const noexcept try {
  if (lease_ != 0) keys_->client().RevokeLease(lease_).IgnoreError();
} catch (const std::bad_alloc&) {
  // Ignored, like any other failure to revoke.
}

}  // namespace epochal::journal::etcd
