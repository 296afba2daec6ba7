// Random operations, as JSON lines. They draw on few names and values, so that they meet, tie and
// refuse each other often.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace epochal::test {

// Creates the views, tables and segments that the others use.
std::vector<std::string> OpeningOperations();

// Well-formed, and the same for the same seed. Any state may refuse it.
std::string RandomOperation(uint64_t seed);

// The opening operations and then random ones, `count` in all, that a new store accepts in order.
std::vector<std::string> AcceptedOperations(uint64_t seed, size_t count);

}  // namespace epochal::test
