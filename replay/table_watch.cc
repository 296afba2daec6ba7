#include "replay/table_watch.h"

#include <fmt/core.h>

#include "replay/log.h"
#include "schema/text.h"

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
  if (!failure && !operation.isDropTable()) return;
  const std::string table(ViewOf(failure ? operation.getOffloadFailure().getTable()
                                         : operation.getDropTable().getTable()));
  const std::lock_guard lock(mutex_);
  uncommitted_.erase(table);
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
  const auto at = last_failure_.find(table);
  return at == last_failure_.end() ? 0 : at->second;
}

void TableWatch::KeepUncommitted(OffloadFailure failure) {
  const std::lock_guard lock(mutex_);
  uncommitted_.try_emplace(std::string(failure.table), std::move(failure));
}

std::optional<OffloadFailure> TableWatch::Uncommitted(const std::string& table) const {
  const std::lock_guard lock(mutex_);
  const auto at = uncommitted_.find(table);
  return at == uncommitted_.end() ? std::nullopt : std::optional(at->second);
}

}  // namespace epochal::replay
