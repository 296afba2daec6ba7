// Everything that a store knows. It uses no file, clock, thread, global or randomness.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "state/cow/cow_map.h"
#include "state/mv/dependents.h"
#include "state/mv/view.h"
#include "state/upsert/table.h"

namespace epochal::state {

// Copying a State takes O(1). Another thread may read a copy of the state, or of any part of it,
// while the original changes. Reading keys may throw Damage or ReadFailure.
struct State {
  uint64_t index = 0;  // Of the last operation applied.
  int level = 1;
  uint64_t key_seed = 0;                    // Secret, so that nobody can choose keys that collide.
  std::shared_ptr<PageMemory> page_memory;  // Not content. If null, pages use the heap.
  CowMap<std::string, Cow<View>> views;
  Dependents dependents;
  CowMap<std::string, Cow<Table>> tables;
};

// Each fails with kNotFound, and offers a similar name if there is one.
absl::StatusOr<const View*> FindView(const State& state, std::string_view name);
absl::StatusOr<const Table*> FindTable(const State& state, std::string_view name);
absl::StatusOr<const Partition*> FindPartition(const Table& table, uint32_t number);
absl::StatusOr<SegmentId> FindSegment(const Partition& partition, std::string_view name);

// The view that `view` means by its base table `table`, unless it excludes it. Null if that is a
// table, as every base table is below level 4.
const View* FindFollowedView(const State& state, const View& view, std::string_view table);

// A copy of the state that has no tables, and so keeps no keys from being changed in place.
State WithoutTables(const State& state);

// Why a store of this level should be upgraded. Nothing if it lacks no fix.
std::optional<std::string> UpgradeAdvice(int level);

// Fails with kTableFailed unless the table is healthy.
absl::Status CheckHealthy(std::string_view name, const Table& table);

// The refusal of whatever needs a digest, on a table that keeps none.
absl::Status NoDigest(std::string_view table);

absl::Status NoSuch(std::string_view kind, std::string_view name,
                    const std::vector<std::string_view>& candidates);

template <typename Key, typename Value>
absl::Status NoSuch(std::string_view kind, std::string_view name, const CowMap<Key, Value>& map) {
  std::vector<std::string_view> candidates;
  for (const auto& entry : map.Near(name)) candidates.push_back(entry.first);
  return NoSuch(kind, name, candidates);
}

}  // namespace epochal::state
