#include "replay/admission/offload_failures.h"

#include "base/text.h"
#include "replay/log.h"

namespace epochal::replay {
namespace {

std::string Storable(const std::string& text, size_t limit) {
  constexpr size_t kEscapeBytes = 6;
  return text.size() <= limit && IsUtf8(text) ? text
                                              : Printable(text.substr(0, limit / kEscapeBytes));
}

absl::Status Forgotten(const OffloadFailure& failure, const absl::Status& why) {
  return At(
      fmt::format("a restart would forget the offload failure of table {}", Quote(failure.table)),
      why);
}

}  // namespace

absl::Status OffloadFailures::Run(OffloadFailure segment, const Offload& offload) {
  absl::Status status;
  try {
    status = offload();
  } catch (...) {
    segment.error = "it threw an exception";
    Mark(std::move(segment));
    throw;
  }
  if (status.ok()) return status;
  segment.error = MessageOf(status);
  Mark(std::move(segment));
  return status;
}

void OffloadFailures::Mark(OffloadFailure failure) {
  // No fault of form may keep it from being committed.
  failure.error = Storable(failure.error, kMaxTextBytes);
  failure.segment =
      failure.segment.empty() ? "(unnamed)" : Storable(failure.segment, kMaxNameBytes);
  failure.partition = std::min(failure.partition, kMaxCount);
  {
    const MutexLock lock(mutex_);
    uncommitted_.try_emplace(failure.table, Uncommitted{failure});
  }
  const absl::Status status = engine_.With([&](Engine& engine) {
    Commit(engine, failure).IgnoreError();
    return absl::OkStatus();
  });
  // The host's logger may have gone with the store, so this goes to stderr.
  if (!status.ok()) Log({}, Severity::kError, MessageOf(Forgotten(failure, status)));
}

void OffloadFailures::Retry(Engine& engine, const std::string& table) {
  MutexLock lock(mutex_);
  const auto at = uncommitted_.find(table);
  if (at == uncommitted_.end() || at->second.claimed) return;
  const OffloadFailure failure = at->second.failure;
  at->second.claimed = true;
  lock.Unlock();
  Commit(engine, failure).IgnoreError();
}

// This also commits the failures that another thread has claimed, since that may come too late.
absl::Status OffloadFailures::BeforeClose(Engine& engine) {
  MutexLock lock(mutex_);
  const std::map<std::string, Uncommitted> left = uncommitted_;
  lock.Unlock();
  absl::Status status;
  for (const auto& entry : left) status.Update(Commit(engine, entry.second.failure));
  return status;
}

absl::Status OffloadFailures::Commit(Engine& engine, const OffloadFailure& failure) {
  const absl::Status commit = engine.CommitTyped(failure).status();
  if (commit.ok()) return absl::OkStatus();  // From now on the table's own health refuses callers.
  MutexLock lock(mutex_);
  // The table was dropped, and a new one of its name is not to blame.
  if (absl::IsNotFound(commit)) {
    uncommitted_.erase(failure.table);
    return absl::OkStatus();
  }
  if (uncommitted_.contains(failure.table)) uncommitted_.at(failure.table).claimed = false;
  lock.Unlock();
  absl::Status lost = Forgotten(failure, commit);
  Log(engine.logger(), Severity::kError, MessageOf(lost));
  return lost;
}

void OffloadFailures::Sequenced(const state::Prepared& applied, uint64_t index) {
  for (const schema::Checked& step : applied.checked.steps()) {
    const wire::Operation::Reader operation = step.operation;
    const bool ends_table = operation.isOffloadFailure() || operation.isDropTable();
    if (!ends_table && !operation.isRewind() && !operation.isDropPartition()) continue;
    const std::string table(step.Name("table"));
    const MutexLock lock(mutex_);
    last_retraction_[table] = index;
    if (ends_table) uncommitted_.erase(table);
    if (operation.isOffloadFailure()) last_failure_[table] = index;
  }
}

uint64_t OffloadFailures::LastFailure(const std::string& table) const {
  const MutexLock lock(mutex_);
  return last_failure_.contains(table) ? last_failure_.at(table) : 0;
}

uint64_t OffloadFailures::LastRetraction(const std::string& table) const {
  const MutexLock lock(mutex_);
  return last_retraction_.contains(table) ? last_retraction_.at(table) : 0;
}

bool OffloadFailures::IsShut(const std::string& table) const {
  const MutexLock lock(mutex_);
  return uncommitted_.contains(table);
}

}  // namespace epochal::replay
