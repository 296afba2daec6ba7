#pragma once

#include <cstdint>
#include <vector>

#include "epochal/results.h"
#include "state/mv/view.h"
#include "state/upsert/report.h"

namespace epochal::state {

// What some operations have stored with their index in it. So they can be applied before their
// indexes are known, and get them afterwards.
struct Stamps {
  // Adds to each index in place. No other thread may see them yet.
  void Shift(uint64_t by) const;

  std::vector<Cow<Cause>> causes;
  std::vector<Cow<KeptReport>> reports;
};

// The same for the indexes in a result.
void ShiftIndexes(uint64_t by, Result& result);

}  // namespace epochal::state
