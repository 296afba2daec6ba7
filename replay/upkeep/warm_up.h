// Reading from the runs ahead of need.
#pragma once

#include <absl/functional/function_ref.h>

#include "replay/memory/budget.h"
#include "replay/upkeep/partitions.h"

namespace epochal::replay {

// Makes partitions resident, if all the state's keys fit the budget with room to spare, and returns
// whether they do. With `only_busy`, it takes only those whose lookups have cost as much as this
// will. Both functions end early if `go_on` returns false, and leave a piece that they cannot read
// to whoever needs it.
bool WarmUp(Partitions& partitions, const MemoryBudget& budget, bool only_busy,
            absl::FunctionRef<bool()> go_on);

// Reads the filters and indexes of the partitions that are not resident, as far as they fit.
void LoadIndexes(Partitions& partitions, absl::FunctionRef<bool()> go_on);

}  // namespace epochal::replay
