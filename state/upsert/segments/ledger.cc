#include "state/upsert/segments/ledger.h"

#include <utility>

#include "state/upsert/keys/hash_functions.h"

namespace epochal::state {

[[gnu::flatten]] void HashShare::Count(int sign, const HashSeeds& seeds, Role role,
                                       std::string_view key, const Location& row) {
  const auto factor = static_cast<uint64_t>(sign);
  for (size_t i = 0; i < sums.size(); ++i) {
    const uint64_t as_current = HashTerm(seeds[i], key, row);
    const uint64_t term = role == Role::kPrevious ? HashTerm(~seeds[i], key, row) : as_current;
    sums[i] += factor * term;
    gains[i] += factor * (as_current - term);
  }
}

void HashShare::Add(const HashShare& other) {
  for (size_t i = 0; i < sums.size(); ++i) {
    sums[i] += other.sums[i];
    gains[i] += other.gains[i];
  }
}

void HashShare::Restore() {
  for (size_t i = 0; i < sums.size(); ++i) sums[i] += std::exchange(gains[i], 0);
}

}  // namespace epochal::state
