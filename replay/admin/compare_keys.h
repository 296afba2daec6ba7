#pragma once

#include <absl/status/status.h>

#include "epochal/diff.h"
#include "replay/image/loaded.h"

namespace epochal::replay {

// Compares the keys that two partitions have in these buckets, and sets the difference's buckets,
// keys and key count. It holds at most about `memory_bytes` of them at a time, besides those that
// it lists.
absl::Status CompareKeys(Both<const Loaded*> sides, Both<const state::Partition*> partitions,
                         const Buckets& buckets, const DiffOptions& options, uint64_t memory_bytes,
                         PartitionDifference& difference);

}  // namespace epochal::replay
