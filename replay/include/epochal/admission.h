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

#include <absl/status/status.h>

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

// The right to consume one partition. There is one at a time.
class ConsumerPermit {
 public:
  ConsumerPermit(ConsumerPermit&&) = default;
  ConsumerPermit& operator=(ConsumerPermit&&) = default;

  bool held() const { return hold_ != nullptr; }
  void Release() { hold_.reset(); }

  // Does as Store::RunOffload, and only then releases the permit. So the next consumer cannot get
  // in between a failure and its mark.
  absl::Status OffloadAndRelease(const std::string& segment, const Offload& offload);

 private:
  friend class replay::Admission;
  ConsumerPermit() = default;

  std::shared_ptr<replay::OffloadFailures> failures_;
  std::string table_;
  uint32_t partition_ = 0;
  std::shared_ptr<replay::PermitHold> hold_;
};

// The result of an operation that is durable, and that no query sees until this is dropped or
// published. Store the rows meanwhile. Queries wait for it, so its holder must not admit one, on
// any table, without a deadline.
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

// One copy of a segment, as a query sees it. Valid while that query is.
class QuerySegment {
 public:
  uint32_t partition() const { return partition_; }
  SegmentInfo info() const;
  const std::string& name() const;
  // Whether a load is replacing it. The new copy then comes next, under the same name.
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

// The segments of some tables at one index. Each live key is queryable in exactly one of them.
// Nothing that happens later changes it, not even an offload failure. Copies share one admission.
class Query {
 public:
  uint64_t index() const;

  // By partition and name. None for a table that was not asked for.
  std::vector<QuerySegment> Segments(std::string_view table) const;

 private:
  friend class replay::Admission;
  explicit Query(std::shared_ptr<const replay::AdmittedQuery> admitted)
      : admitted_(std::move(admitted)) {}

  std::shared_ptr<const replay::AdmittedQuery> admitted_;
};

// What the store has committed since it was opened. Each is logged too. A partition's own counts
// survive a restart.
struct Counters {
  uint64_t inconsistent = 0;
  uint64_t reverted = 0;  // Without a rewind's.
  uint64_t offload_failures = 0;
};

}  // namespace epochal
