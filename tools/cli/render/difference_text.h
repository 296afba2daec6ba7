// What `epochal diff` prints.
#pragma once

#include <string>

#include "epochal/diff.h"
#include "tools/output.h"

namespace epochal::cli {

struct SideName {
  std::string path;
  uint64_t index = 0;
};

void PrintDifference(const Both<SideName>& sides, const Difference& difference, Output& out);
void WriteDifference(const Both<SideName>& sides, const Difference& difference, Output& out);

// One line on a partition, without its keys.
std::string Summary(const PartitionDifference& partition);

}  // namespace epochal::cli
