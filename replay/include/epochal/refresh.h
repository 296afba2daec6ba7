// Keeping the host's side of the refresh protocol. docs/guide/views.md lists the duties and has an
// example.
//
// These objects come from a Store. They hold each other off, and nothing else: an operation that is
// given to Commit waits for none of them. They may outlive the Store, and a refresh's steps are
// then Error::kRefused.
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

using TableChange = std::variant<BaseChange, RenameBaseTable>;

// Spans changes to base tables, from their commit here until they are visible. Meanwhile no refresh
// syncs, captures or reads those tables.
//
// It is a lock. A thread that holds one must not ask for another, nor start or step a refresh: name
// all the changes in one call.
class BaseChangeGuard {
 public:
  BaseChangeGuard(BaseChanged result, std::shared_ptr<void> hold)
      : result_(std::move(result)), hold_(std::move(hold)) {}
  BaseChangeGuard(BaseChangeGuard&&) = default;
  BaseChangeGuard& operator=(BaseChangeGuard&&) = default;

  // The last change's index, and what all of them hit.
  const BaseChanged& result() const { return result_; }

 private:
  BaseChanged result_;
  std::shared_ptr<void> hold_;
};

// Says which partitions the view should have now, and what each reads. It must not change a base
// table.
using ListSources = std::function<absl::StatusOr<PartitionSources>()>;

// The host's work on a batch of partitions. Neither may start or step a refresh, and `read` must
// not change a base table.
struct BatchSteps {
  // Reads these sources and no others, or opens a snapshot of them. Base changes wait meanwhile.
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

  // Captures, reads, writes and publishes. Syncs first if a base table has changed since the last
  // sync. A clean partition is raised before the write, and one that cannot be published after it.
  //
  // Error::kStale once the refresh has been cancelled. After any other error it can be tried again.
  absl::StatusOr<BatchCommitted> Rebuild(const Names& partitions, const BatchSteps& steps);

  // The same care for partitions that apply the stream, whose epochs do not change.
  absl::Status CatchUp(const Names& partitions, const BatchSteps& steps);

  absl::StatusOr<RefreshFinished> Finish(TaskStatus status = TaskStatus::kSuccess,
                                         std::optional<std::string> error = {},
                                         std::optional<uint64_t> finished_at = {});

 private:
  std::unique_ptr<replay::RefreshDriver> driver_;
};

}  // namespace epochal
