// The right to write to a journal in etcd.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <string>

#include "journal/etcd/keyspace.h"
#include "journal/io/timers.h"

namespace epochal::journal::etcd {

struct Claim {
  std::string writer;  // The claimant's name. It may replace a writer of the same name at once.
  std::chrono::seconds lease{5};
  bool force = false;  // Replace any writer.
  Timers* timers = &Timers::Real();
};

// Writes are fenced by the term alone: each is conditional on it, and a takeover changes it. The
// lease tells standbys when to take over, and so tells the writer how long its reads are current.
class Term {
 public:
  // Fails with Reason::kLocked if another writer's lease lasts, or another claimant wins the race.
  static absl::StatusOr<std::shared_ptr<Term>> Take(const std::shared_ptr<Keyspace>& keys,
                                                    const Claim& claim);

  // Lays out a journal under a prefix that has no store, clearing any interrupted attempt. Readers
  // do not see it until Reveal. Fails with kAlreadyExists if another process gets there first.
  static absl::StatusOr<std::shared_ptr<Term>> Bootstrap(const std::shared_ptr<Keyspace>& keys,
                                                         Position start);
  absl::Status Reveal(Identity identity, const std::string& archive) const;

  const std::shared_ptr<Keyspace>& keys() const { return keys_; }

  // Returns a transaction that does nothing once another writer has taken over.
  Transaction Fenced() const;
  // Runs a transaction from Fenced(). Fails with Lost() if its conditions do not hold.
  absl::Status Run(const Transaction& fenced) const;
  absl::Status Lost() const;

  // Fails with Reason::kLeaseExpired if etcd may have let the lease end by `margin` from now.
  absl::Status CheckLease(std::chrono::nanoseconds margin = {}) const;

  // Only one thread at a time may call Renew or Resign. Renew returns false once the term is lost.
  absl::StatusOr<bool> Renew();
  void Resign() const noexcept;

 private:
  Term(std::shared_ptr<Keyspace> keys, Claim claim, const std::optional<std::string>& last);

  absl::Status Depose(const Meta& seen) const;
  absl::Status ClearPieces();

  // Runs `transaction` with a step that stores this term. Returns whether this term is now current.
  absl::StatusOr<bool> Begin(Transaction& transaction) const;

  const std::shared_ptr<Keyspace> keys_;
  const Claim claim_;
  std::string value_;  // Does not change once the term is taken.
  int64_t lease_ = 0;
  // When the last successful grant or renewal was sent. etcd starts the lease's clock after that.
  std::atomic<std::chrono::nanoseconds> renewed_{};
};

}  // namespace epochal::journal::etcd
