// Pages that have not changed since a restart stay mapped from the image that it read. Moving them
// to each new image lets the old file go, and takes no copy of them.
#pragma once

#include "state/state.h"

namespace epochal::state {

// Replaces those of the state's pages that `replacements` has. The content stays the same, even if
// it throws for lack of memory.
void RemapPages(const KeyMap::Replacements& replacements, State& state);

}  // namespace epochal::state
