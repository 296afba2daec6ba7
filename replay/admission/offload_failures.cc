#include "replay/admission/offload_failures.h"

#include <fmt/core.h>

#include "base/text.h"
#include "replay/log.h"

namespace epochal::replay {
namespace {

using schema::ViewOf;

template <typename Op>
std::string PlaceOf(Op op) {
  return fmt::format("table {}, partition {}, segment {}", Quote(ViewOf(op.getTable())),
                     op.getPartition(), Quote(ViewOf(op.getSegment())));
}

// Of an operation that releases keys or adds records.
std::string PlaceOf(wire::Operation::Reader op) {
  if (op.isAddRecords()) return PlaceOf(op.getAddRecords());
  if (op.isReplaceSegment()) return PlaceOf(op.getReplaceSegment());
  if (op.isContinueSegment()) return PlaceOf(op.getContinueSegment());
  return PlaceOf(op.getRemoveSegment());
}

}  // namespace

void TableWatch::Applied(wire::Operation::Reader operation, uint64_t index) {
  const bool failure = operation.isOffloadFailure();
  if (!failure && !operation.isDropTable() && !operation.isRewind()) return;
  const std::string table(ViewOf(failure                ? operation.getOffloadFailure().getTable()
                                 : operation.isRewind() ? operation.getRewind().getTable()
                                                        : operation.getDropTable().getTable()));
  const std::lock_guard lock(mutex_);
  last_retraction_[table] = index;
  if (!operation.isRewind()) uncommitted_.erase(table);
  if (failure) last_failure_[table] = index;
}

void TableWatch::Durable(wire::Operation::Reader operation, const Result& result,
                         const Logger& logger) {
  const auto note = [&](uint64_t Counters::*counter, uint64_t count, Severity severity,
                        const std::string& message) {
    {
      const std::lock_guard lock(mutex_);
      counters_.*counter += count;
    }
    Log(logger, severity, fmt::format("index {}: {}", IndexOf(result), message));
  };
  const auto* added = std::get_if<RecordsAdded>(&result);
  const auto* released = operation.isRewind() ? nullptr : std::get_if<KeysReleased>(&result);
  if (added != nullptr && added->inconsistent > 0) {
    note(
        &Counters::inconsistent, added->inconsistent, Severity::kWarning,
        fmt::format("{}: {} of its records met rows that a download may undo; compare the replicas",
                    PlaceOf(operation), added->inconsistent));
  }
  if (released != nullptr && released->inconsistent > 0) {
    note(&Counters::inconsistent, released->inconsistent, Severity::kWarning,
         fmt::format("{}: {} of its keys had an earlier row and were removed, not reverted; "
                     "compare the replicas",
                     PlaceOf(operation), released->inconsistent));
  }
  if (released != nullptr && released->reverted > 0) {
    note(&Counters::reverted, released->reverted, Severity::kWarning,
         fmt::format("{}: {} of its keys went back to their previous rows", PlaceOf(operation),
                     released->reverted));
  }
  if (operation.isOffloadFailure()) {
    const auto op = operation.getOffloadFailure();
    note(&Counters::offload_failures, 1, Severity::kError,
         fmt::format("{}: the offload failed{}; rebuild or drop the table", PlaceOf(op),
                     op.hasError() ? " with " + Quote(ViewOf(op.getError())) : ""));
  }
}

Counters TableWatch::counters() const {
  const std::lock_guard lock(mutex_);
  return counters_;
}

uint64_t TableWatch::LastFailure(const std::string& table) const {
  const std::lock_guard lock(mutex_);
  return last_failure_.contains(table) ? last_failure_.at(table) : 0;
}

uint64_t TableWatch::LastRetraction(const std::string& table) const {
  const std::lock_guard lock(mutex_);
  return last_retraction_.contains(table) ? last_retraction_.at(table) : 0;
}

void TableWatch::Shut(const OffloadFailure& failure) {
  const std::lock_guard lock(mutex_);
  uncommitted_.try_emplace(failure.table, Uncommitted{failure});
}

bool TableWatch::IsShut(const std::string& table) const {
  const std::lock_guard lock(mutex_);
  return uncommitted_.contains(table);
}

std::vector<OffloadFailure> TableWatch::ClaimUncommitted(const std::optional<std::string>& table) {
  const std::lock_guard lock(mutex_);
  std::vector<OffloadFailure> claimed;
  for (auto& [name, entry] : uncommitted_) {
    if (table.value_or(name) == name && !std::exchange(entry.claimed, true))
      claimed.push_back(entry.failure);
  }
  return claimed;
}

void TableWatch::Settle(const std::string& table, const absl::Status& commit) {
  const std::lock_guard lock(mutex_);
  const auto at = uncommitted_.find(table);
  if (commit.ok() || at == uncommitted_.end()) return;
  at->second.claimed = false;
  if (absl::IsNotFound(commit)) uncommitted_.erase(at);
}

}  // namespace epochal::replay
