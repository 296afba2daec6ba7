// Random operations, as JSON lines. They draw on few names and values, so that they meet, tie and
// refuse each other often.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "epochal/limits.h"
#include "state/state.h"

namespace epochal::test {

// Creates the views, tables and segments that the others use, at level 1.
std::vector<std::string> OpeningOperations();

// Goes on to level 3 or higher, and sets up what its operations use.
std::vector<std::string> UpgradingOperations(int level = kNewestLevel);

// Well-formed, and the same for the same arguments. Any state may refuse it, but `state` is less
// likely to.
std::string RandomOperation(uint64_t seed, const state::State& state = {});

// `count` operations that a new store of level 1 accepts in order. A quarter come before the
// upgrade.
std::vector<std::string> AcceptedOperations(uint64_t seed, size_t count);

}  // namespace epochal::test
