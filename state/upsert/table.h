// An upsert table.
#pragma once

#include <cstdint>
#include <string>

#include "epochal/values.h"
#include "state/cow/cow_map.h"
#include "state/upsert/partition.h"

namespace epochal::state {

struct Table {
  TableConfig config;
  Health health = Health::kHealthy;
  std::string failed_segment;  // Empty while the table is healthy.
  CowMap<uint32_t, Cow<Partition>> partitions;
  AttributeMap attributes;
};

// Reads the config from a createTable or from an image's table, which have the same members.
template <typename Stored>
TableConfig ConfigOf(Stored stored, wire::Parallel parallel) {
  return {static_cast<ComparisonType>(stored.getComparisonType()),
          stored.getSnapshotMetadata(),
          static_cast<UpsertMode>(stored.getUpsert()),
          stored.getDropOutOfOrder(),
          stored.getRewindable(),
          static_cast<Consistency>(stored.getConsistency()),
          stored.getReplication(),
          static_cast<Parallel>(parallel),
          stored.getMetadataTtl(),
          stored.getDeletedKeysTtl()};
}

}  // namespace epochal::state
