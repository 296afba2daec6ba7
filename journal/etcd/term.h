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
  std::string writer;  // Who asks. It may replace a writer of the same name at once.
  std::chrono::seconds lease{5};
  bool force = false;  // Replace any writer.
  Timers* timers = &Timers::Real();
};

// The safety of writes rests on the term alone: each is conditional on it, and a takeover changes
// it. The lease tells others when to take over, and so tells the writer how long its reads hold.
class Term {
 public:
  // Fails with kUnavailable if another's lease lasts, or if another is quicker.
  static absl::StatusOr<std::shared_ptr<Term>> Take(const std::shared_ptr<Keyspace>& keys,
                                                    const Claim& claim);

  // For a prefix without a store: clears away an attempt that was cut short, and lays out a journal
  // that nobody sees until Reveal. Fails with kAlreadyExists.
  static absl::StatusOr<std::shared_ptr<Term>> Bootstrap(const std::shared_ptr<Keyspace>& keys,
                                                         Position start);
  absl::Status Reveal(Identity identity, const std::string& archive) const;

  const std::shared_ptr<Keyspace>& keys() const { return keys_; }

  // A transaction that does nothing once another has taken over.
  Transaction Fenced() const;
  // Runs one of those. Fails with Lost() if its conditions do not hold.
  absl::Status Run(const Transaction& fenced) const;
  absl::Status Lost() const;

  // Fails with Reason::kLeaseExpired if etcd may have let the lease end by `margin` from now.
  absl::Status CheckLease(std::chrono::nanoseconds margin = {}) const;

  // One thread at a time. Renew returns false once the term is lost.
  absl::StatusOr<bool> Renew();
  void Resign() const noexcept;

 private:
  Term(std::shared_ptr<Keyspace> keys, Claim claim, const std::optional<std::string>& last);

  absl::Status Depose(const Meta& seen) const;
  absl::Status ClearPieces();

  // Runs it so that it also sets the term. Returns whether that is this one now.
  absl::StatusOr<bool> Begin(Transaction& transaction) const;

  const std::shared_ptr<Keyspace> keys_;
  const Claim claim_;
  std::string value_;  // Does not change once the term is taken.
  int64_t lease_ = 0;
  // When the last request that granted or renewed the lease was sent. etcd counts from later.
  std::atomic<std::chrono::nanoseconds> renewed_{};
};

}  // namespace epochal::journal::etcd
