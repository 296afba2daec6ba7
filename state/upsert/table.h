// An upsert table.
#pragma once

#include <cstdint>
#include <string>

#include "epochal/values.h"
#include "state/cow_map.h"
#include "state/upsert/partition.h"

namespace epochal::state {

struct Table {
  ComparisonType type = ComparisonType::kLong;
  bool snapshot_metadata = true;
  Health health = Health::kHealthy;
  std::string failed_segment;  // Empty while the table is healthy.
  CowMap<uint32_t, Cow<Partition>> partitions;
};

inline Partition NewPartition(const Table& table, uint64_t key_seed) {
  Partition partition;
  partition.type = table.type;
  partition.keeps_digest = table.snapshot_metadata;
  partition.keys = KeyMap(table.type == ComparisonType::kString, key_seed);
  return partition;
}

}  // namespace epochal::state
