// Commits that do not wait for the disk. docs/guide/library.md says what a crash does to them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <absl/status/statusor.h>

#include "epochal/admission.h"
#include "epochal/operations.h"
#include "epochal/options.h"
#include "epochal/reads.h"

namespace epochal {

class Store;
namespace replay {
class Engine;
class RowStream;
}  // namespace replay

// The result of an operation that is applied, and that a crash may yet take back. It is safe once
// Store::AwaitDurable or Store::WhenDurable says so for its index.
template <typename Result>
class Provisional {
 public:
  explicit Provisional(Result result) : result_(std::move(result)) {}

  uint64_t index() const { return result_.index; }
  const Result& result() const { return result_; }

 private:
  Result result_;
};

// What became of one row.
struct RowAdded {
  uint64_t index = 0;
  bool won = false;             // It is now its key's current row.
  std::optional<uint32_t> doc;  // Absent if the table dropped it as out of order.
  // The row that it took the key from, or null. It lasts until the next call of the RowWriter.
  const KeyLocation* displaced = nullptr;
};

// Looks up and adds rows one at a time, in one consuming segment. Neither allocates memory for a
// row. One thread at a time may call, so give each partition's thread its own. It may outlive the
// store, and then refuses; it keeps the store's memory until it is destroyed.
class RowWriter {
 public:
  explicit RowWriter(std::unique_ptr<replay::RowStream> stream);
  RowWriter(RowWriter&& other) noexcept;
  RowWriter& operator=(RowWriter&& other) noexcept;
  ~RowWriter();

  // Where the key is in the provisional state, or null. It lasts until the next call.
  absl::StatusOr<const KeyLocation*> Find(std::string_view key);

  // A provisional commit of an AddRecords with this one record. A query may see the row's doc as
  // soon as this is called, so store the row first.
  absl::StatusOr<Provisional<RowAdded>> Add(const Record& record,
                                            std::optional<uint64_t> end_offset = std::nullopt);

 private:
  std::unique_ptr<replay::RowStream> stream_;
};

// A store as it is in memory, ahead of its disk. Its answers, refusals and reads come at once, and
// may rest on operations that a crash takes back. See Store::provisional.
class ProvisionalStore : public Reads {
 public:
  ProvisionalStore(const ProvisionalStore&) = delete;
  ProvisionalStore& operator=(const ProvisionalStore&) = delete;

  // These do what Store's do, but wait for no sync.

  template <typename Op>
  absl::StatusOr<Provisional<typename Op::Result>> Commit(const Op& operation,
                                                          CommitOptions options = {}) {
    absl::StatusOr<Result> result = CommitAlternative(AlternativeOf<Op>(), &operation, options);
    if (!result.ok()) return result.status();
    return Provisional(std::move(*std::get_if<typename Op::Result>(&*result)));
  }

  template <typename Op>
  absl::StatusOr<Unpublished<Provisional<typename Op::Result>>> CommitUnpublished(
      const Op& operation, CommitOptions options = {}) {
    absl::StatusOr<std::shared_ptr<void>> hold = replay::HoldBack(admission_, operation);
    if (!hold.ok()) return hold.status();
    absl::StatusOr<Provisional<typename Op::Result>> result = Commit(operation, options);
    if (!result.ok()) return result.status();
    return Unpublished(*std::move(result), *std::move(hold));
  }

  absl::StatusOr<Query> AdmitQuery(const Names& tables, Deadline deadline = kNoDeadline);

  // The segment need not be consuming yet. Each row is checked when it is added.
  absl::StatusOr<RowWriter> OpenRowWriter(const std::string& table, uint32_t partition,
                                          const std::string& segment);

 private:
  friend class Store;

  ProvisionalStore(const std::shared_ptr<replay::Engine>& engine, replay::Admission& admission);

  absl::StatusOr<Result> CommitAlternative(size_t alternative, const void* operation,
                                           CommitOptions options);

  const std::shared_ptr<replay::Engine>& engine_;
  replay::Admission& admission_;
};

}  // namespace epochal
