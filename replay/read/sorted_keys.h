#pragma once

#include <absl/functional/function_ref.h>

#include "state/upsert/partition.h"

namespace epochal::replay {

// `previous` may be false. Both entries last for the call.
using SortedKeyVisitor = absl::FunctionRef<void(state::Entry current, state::Entry previous)>;

// Visits a partition's keys in the order of their bytes. If they take more than `memory_bytes`, by
// default a quarter of the process's budget, it sorts them through a temporary file. It reads them
// all before the first visit. May throw Damage or ReadFailure.
void ForEachKeyInOrder(const state::Partition& partition, SortedKeyVisitor visit,
                       std::optional<uint64_t> memory_bytes = std::nullopt);

}  // namespace epochal::replay
