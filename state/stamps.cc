#include "state/stamps.h"

namespace epochal::state {

// Cow::Mutable would make a copy, and the point is to reach all who share these.
void Stamps::Shift(uint64_t by) const {
  for (const Cow<Cause>& cause : causes) const_cast<Cause&>(*cause).index += by;
  for (const Cow<KeptReport>& report : reports) const_cast<KeptReport&>(*report).index += by;
}

void ShiftIndexes(uint64_t by, Result& result) {
  std::visit([by](Committed& committed) { committed.index += by; }, result);
  if (auto* taken = std::get_if<SnapshotTaken>(&result)) {
    const_cast<Report&>(*taken->snapshot).index += by;
  } else if (auto* all = std::get_if<AllCommitted>(&result)) {
    for (Result& inner : all->results) ShiftIndexes(by, inner);
  }
}

}  // namespace epochal::state
