// What `epochal diff` prints.
#pragma once

#include <string>

#include "tools/inspect/difference.h"
#include "tools/output.h"

namespace epochal::cli {

struct SideName {
  std::string path;
  uint64_t index = 0;
};

void PrintDifference(const inspect::Both<SideName>& sides, const inspect::Difference& difference,
                     Output& out);
void WriteDifference(const inspect::Both<SideName>& sides, const inspect::Difference& difference,
                     Output& out);

// One line on a partition, without its keys.
std::string Summary(const inspect::PartitionDifference& partition);

}  // namespace epochal::cli
