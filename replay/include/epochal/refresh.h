// Helpers that carry out the host's side of the refresh protocol. docs/guide/views.md lists the
// duties and has an example.
//
// These objects come from a Store. They block only each other: an operation that is given to Commit
// waits for none of them. They may outlive the Store, and a refresh's steps then fail with
// Error::kRefused.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <absl/status/statusor.h>

#include "epochal/operations.h"

namespace epochal {

namespace replay {
class RefreshDriver;
}

// A view is a table to the views that are built on it, so the last four change a table too.
using TableChange =
    std::variant<BaseChange, RenameBaseTable, DropTable, DropMv, RenameMv, SwapMvs, SyncPartitions>;

// Held from the commit of changes to base tables until the host has made them visible. Meanwhile no
// refresh syncs, captures or reads those tables, and none writes a view that is among them.
//
// The guard is a lock. A thread that holds one must not take another, nor start or advance a
// refresh: name all the changes in one call.
class BaseChangeGuard {
 public:
  BaseChangeGuard(BaseChanged result, std::shared_ptr<void> hold)
      : result_(std::move(result)), hold_(std::move(hold)) {}
  BaseChangeGuard(BaseChangeGuard&&) = default;
  BaseChangeGuard& operator=(BaseChangeGuard&&) = default;

  // The last change's index, and everything that its BaseChange operations raised or invalidated.
  const BaseChanged& result() const { return result_; }

 private:
  BaseChanged result_;
  std::shared_ptr<void> hold_;
};

// Says which partitions the view should have now, and what each reads. It must not change a base
// table.
using ListSources = std::function<absl::StatusOr<PartitionSources>()>;

// Deletes the rows of partitions that ListSources no longer names. No refresh of a view that is
// built on this one reads meanwhile, and no batch writes them afterwards. After a failure or a
// crash it is called again, so a partition that is already gone must be no error. It must not
// change a base table.
using DropPartitions = std::function<absl::Status(const Names& partitions)>;

// The host's work on a batch of partitions. Neither function may start or advance a refresh, or
// take a guard for a change to a view, and `read` must not change a base table.
struct BatchSteps {
  // Reads these sources and no others, or pins their current version. Base changes wait meanwhile.
  // A partition that the view no longer has is left out.
  std::function<absl::Status(const PartitionSources& batch)> read{};

  // Commits the view's rows. The next refresh of the view waits meanwhile.
  std::function<absl::Status()> write{};
};

// A refresh that has begun. Several threads may work on it, and batches that share no partition
// run side by side. An error or an exception from the host's code is passed on.
class RunningRefresh {
 public:
  explicit RunningRefresh(std::unique_ptr<replay::RefreshDriver> driver);
  RunningRefresh(RunningRefresh&& other) noexcept;
  RunningRefresh& operator=(RunningRefresh&& other) noexcept;
  ~RunningRefresh();  // Cancels the refresh unless it has ended.

  const RefreshPlanned& plan() const;

  // Captures the partitions' epochs, reads, writes, and publishes the epochs. Syncs the partitions
  // first if a base table has changed since the last sync. A clean partition is raised before the
  // write. A partition whose epoch cannot be published is raised after the write.
  //
  // Error::kStale once the refresh has been cancelled. After any other error, retrying is safe.
  absl::StatusOr<BatchCommitted> Rebuild(const Names& partitions, const BatchSteps& steps);

  // Like Rebuild, for partitions that only apply the stream: their epochs do not change.
  absl::Status CatchUp(const Names& partitions, const BatchSteps& steps);

  absl::StatusOr<RefreshFinished> Finish(TaskStatus status = TaskStatus::kSuccess,
                                         std::optional<std::string> error = {},
                                         std::optional<uint64_t> finished_at = {});

 private:
  std::unique_ptr<replay::RefreshDriver> driver_;
};

}  // namespace epochal
