#pragma once

#include <memory>

#include "journal/etcd/keyspace.h"
#include "journal/etcd/term.h"
#include "journal/journal.h"

namespace epochal::journal::etcd {

// A journal in etcd at one revision.
class Listing : public Journal {
 public:
  // `meta` must have an identity. Continue needs `term`, taken before `meta` was read.
  Listing(std::shared_ptr<Keyspace> keys, Meta meta, std::shared_ptr<Term> term = nullptr)
      : keys_(std::move(keys)), meta_(std::move(meta)), term_(std::move(term)) {}

  Identity identity() const override { return *meta_.identity; }
  uint64_t earliest_index() const override { return meta_.start.index; }
  uint64_t acknowledged() const override { return meta_.head.index; }
  absl::Status flaw() const override { return absl::OkStatus(); }
  std::optional<OnEtcd> on_etcd() const override { return OnEtcd{keys_->prefix(), meta_.writer}; }
  std::unique_ptr<Cursor> Read(const Range& range) const override {
    return ReadTo(range, meta_.head);
  }
  absl::StatusOr<std::unique_ptr<Appender>> Continue(const End& end, Appender::Settings settings,
                                                     StopSignal& stop) const override;

  // Like Read, but stops at `end`, such as a checkpoint, instead of at the head.
  std::unique_ptr<Cursor> ReadTo(const Range& range, Position end) const;

 private:
  const std::shared_ptr<Keyspace> keys_;
  const Meta meta_;
  const std::shared_ptr<Term> term_;
};

}  // namespace epochal::journal::etcd
