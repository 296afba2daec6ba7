// The gates through which a host's consumers and queries reach an upsert table.
// docs/guide/upserts.md has an example. These objects come from a Store. Any thread may drop them,
// even after the Store is gone.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "epochal/operations.h"
#include "epochal/values.h"

namespace epochal {

namespace replay {
class Admission;
class OffloadFailures;
struct PermitHold;
struct AdmittedQuery;
}  // namespace replay
namespace state {
struct Segment;
}

using Deadline = std::chrono::steady_clock::time_point;
inline constexpr Deadline kNoDeadline = Deadline::max();

// The host's removal of a segment's metadata.
using Offload = std::function<absl::Status()>;

// The exclusive right to consume one partition.
class ConsumerPermit {
 public:
  ConsumerPermit(ConsumerPermit&&) = default;
  ConsumerPermit& operator=(ConsumerPermit&&) = default;

  bool held() const { return hold_ != nullptr; }
  void Release() { hold_.reset(); }

  // Runs the offload like Store::RunOffload, and only then releases the permit, so that the next
  // consumer cannot be admitted between a failure and the commit of its OffloadFailure.
  absl::Status OffloadAndRelease(const std::string& segment, const Offload& offload);

 private:
  friend class replay::Admission;
  ConsumerPermit() = default;

  std::shared_ptr<replay::OffloadFailures> failures_;
  std::string table_;
  uint32_t partition_ = 0;
  std::shared_ptr<replay::PermitHold> hold_;
};

// The result of a durable operation. No query sees the operation until this object is dropped or
// published, so store the rows meanwhile. Queries wait for this object, so its holder must not
// admit a query on any table without a deadline.
template <typename Result>
class Unpublished {
 public:
  Unpublished(Result result, std::shared_ptr<void> hold)
      : result_(std::move(result)), hold_(std::move(hold)) {}
  Unpublished(Unpublished&&) noexcept = default;
  Unpublished& operator=(Unpublished&&) noexcept = default;

  const Result& result() const { return result_; }
  void Publish() { hold_.reset(); }

 private:
  Result result_;
  std::shared_ptr<void> hold_;
};

namespace replay {

// For CommitUnpublished: keeps queries from the operation's tables while the result lives.
absl::StatusOr<std::shared_ptr<void>> HoldBackTable(Admission& admission, const std::string& table);
absl::StatusOr<std::shared_ptr<void>> HoldBack(Admission& admission, const Atomic& atomic);
template <typename Op>
absl::StatusOr<std::shared_ptr<void>> HoldBack(Admission& admission, const Op& operation) {
  return HoldBackTable(admission, operation.table);
}

}  // namespace replay

// One copy of a segment, as a query sees it. Valid while that query is.
class QuerySegment {
 public:
  uint32_t partition() const { return partition_; }
  SegmentInfo info() const;
  const std::string& name() const;
  // Whether a load is replacing this copy. The new copy is then listed next, under the same name.
  bool outgoing() const;

  bool IsQueryable(uint32_t doc) const;
  std::vector<uint32_t> QueryableDocs() const;  // Ascending.

 private:
  friend class Query;
  QuerySegment(uint32_t partition, const state::Segment& segment)
      : partition_(partition), segment_(&segment) {}

  uint32_t partition_;
  const state::Segment* segment_;
};

// The segments of some tables at one index. Each live key is queryable in exactly one of them. No
// later event changes a Query, not even an offload failure. Copies share one admission.
class Query {
 public:
  uint64_t index() const;

  // Sorted by partition and name. Empty for a table that was not given to AdmitQuery.
  std::vector<QuerySegment> Segments(std::string_view table) const;

 private:
  friend class replay::Admission;
  explicit Query(std::shared_ptr<const replay::AdmittedQuery> admitted)
      : admitted_(std::move(admitted)) {}

  std::shared_ptr<const replay::AdmittedQuery> admitted_;
};

// Counts the incidents committed since the store was opened. Each is also logged. The counts that a
// partition keeps itself survive a restart.
struct Counters {
  uint64_t inconsistent = 0;
  uint64_t reverted = 0;  // Excludes the keys that a rewind reverted.
  uint64_t offload_failures = 0;
};

}  // namespace epochal
