#pragma once

#include <cstdint>
#include <string>

namespace epochal::replay {

// The memory that this process may use: the least of the machine's, its own limits on address space
// and data, and those of its control group and that group's parents. `root` is put before each
// path.
uint64_t ProcessMemoryLimit(const std::string& root = "");

}  // namespace epochal::replay
