#pragma once

#include <cstdint>
#include <random>
#include <string>

#include "tools/benchmarks/large/table.h"

namespace epochal::bench {

// Loads a table with numbered keys, and updates them. Values only rise, also from one run to the
// next.
class Workload {
 public:
  enum class Spread {
    kUniform,
    kSkewed,  // Nine updates in ten fall on a hundredth of the keys.
  };

  explicit Workload(uint64_t keys);

  void Load(LargeTable& table) const;

  // Returns the updates per second. It ends after `count` of them or after `seconds`, and checks
  // the last.
  double Update(LargeTable& table, Spread spread, uint64_t count, double seconds = 1e9);

  static std::string Key(uint64_t number);

 private:
  const uint64_t keys_;
  std::mt19937_64 random_;
};

}  // namespace epochal::bench
