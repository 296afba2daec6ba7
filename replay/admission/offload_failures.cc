#include "replay/admission/offload_failures.h"

#include "base/text.h"
#include "replay/log.h"

namespace epochal::replay {
namespace {

using schema::ViewOf;

std::string Storable(const std::string& text, size_t limit) {
  constexpr size_t kEscapeBytes = 6;
  return text.size() <= limit && IsUtf8(text) ? text
                                              : Printable(text.substr(0, limit / kEscapeBytes));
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
  Settle(failure, engine_.CommitTyped(failure).status()).IgnoreError();
}

void OffloadFailures::Retry(const std::string& table) {
  for (const OffloadFailure& failure : Claim(table)) {
    Settle(failure, engine_.CommitTyped(failure).status()).IgnoreError();
  }
}

absl::Status OffloadFailures::BeforeClose(Engine& engine) {
  absl::Status status;
  for (const OffloadFailure& failure : Claim(std::nullopt)) {
    status.Update(Settle(failure, engine.CommitTyped(failure).status()));
  }
  return status;
}

std::vector<OffloadFailure> OffloadFailures::Claim(const std::optional<std::string>& table) {
  const MutexLock lock(mutex_);
  std::vector<OffloadFailure> claimed;
  for (auto& [name, entry] : uncommitted_) {
    if (table.value_or(name) == name && !std::exchange(entry.claimed, true))
      claimed.push_back(entry.failure);
  }
  return claimed;
}

absl::Status OffloadFailures::Settle(const OffloadFailure& failure, const absl::Status& commit) {
  if (commit.ok()) return commit;  // From now on the table's own health refuses callers.
  MutexLock lock(mutex_);
  if (absl::IsNotFound(
          commit)) {  // The table was dropped, and a new one of its name is not to blame.
    uncommitted_.erase(failure.table);
    return absl::OkStatus();
  }
  if (const auto at = uncommitted_.find(failure.table); at != uncommitted_.end())
    at->second.claimed = false;
  lock.Unlock();
  absl::Status lost = At(
      fmt::format("a restart would forget the offload failure of table {}", Quote(failure.table)),
      commit);
  Log(logger_, Severity::kError, MessageOf(lost));
  return lost;
}

void OffloadFailures::Applied(const state::Prepared& applied, const state::State& after) {
  const wire::Operation::Reader operation = applied.checked.operation;
  const bool failure = operation.isOffloadFailure();
  if (!failure && !operation.isDropTable() && !operation.isRewind()) return;
  const std::string table(ViewOf(failure                ? operation.getOffloadFailure().getTable()
                                 : operation.isRewind() ? operation.getRewind().getTable()
                                                        : operation.getDropTable().getTable()));
  const MutexLock lock(mutex_);
  last_retraction_[table] = after.index;
  if (!operation.isRewind()) uncommitted_.erase(table);
  if (failure) last_failure_[table] = after.index;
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
