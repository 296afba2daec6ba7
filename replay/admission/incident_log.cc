#include "replay/admission/incident_log.h"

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

bool MayBeIncident(wire::Operation::Reader operation, const Result& result) {
  if (const auto* added = std::get_if<RecordsAdded>(&result)) return added->inconsistent > 0;
  if (const auto* keys = std::get_if<KeysReleased>(&result))
    return keys->inconsistent + keys->reverted > 0;
  return operation.isOffloadFailure();
}

}  // namespace

bool IncidentLog::Awaits(const state::Prepared& accepted, const Result& result) const noexcept {
  const auto* all = std::get_if<AllCommitted>(&result);
  if (all == nullptr) return MayBeIncident(accepted.checked.operation, result);
  for (size_t place = 0; place < all->results.size(); ++place) {
    if (MayBeIncident(accepted.checked.inner[place].operation, all->results[place])) return true;
  }
  return false;
}

void IncidentLog::Durable(const state::Prepared& committed, const Result& result) noexcept {
  const auto* all = std::get_if<AllCommitted>(&result);
  if (all == nullptr) return Note(committed.checked.operation, result);
  for (size_t place = 0; place < all->results.size(); ++place) {
    Note(committed.checked.inner[place].operation, all->results[place]);
  }
}

void IncidentLog::Note(wire::Operation::Reader operation, const Result& result) noexcept try {
  const auto note = [&](uint64_t Counters::*counter, uint64_t count, Severity severity,
                        const std::string& message) {
    {
      const MutexLock lock(mutex_);
      counters_.*counter += count;
    }
    Log(logger_, severity, fmt::format("index {}: {}", IndexOf(result), message));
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
} catch (const std::bad_alloc&) {
  // The commit stands, even if there is no memory to log it.
}

Counters IncidentLog::counters() const {
  const MutexLock lock(mutex_);
  return counters_;
}

}  // namespace epochal::replay
