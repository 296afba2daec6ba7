#include "replay/upkeep/partitions.h"

#include "base/boundaries.h"

namespace epochal::replay {

void StatePartitions::ForEach(Read read) {
  for (const auto& [name, table] : state_.tables) {
    for (const auto& [number, partition] : table->partitions) read(name, number, *partition);
  }
}

void StatePartitions::With(const PartitionName& name, Change change) {
  state::Cow<state::Table>* table = state_.tables.FindMutable(name.table);
  auto* partition =
      table == nullptr ? nullptr : table->Mutable().partitions.FindMutable(name.number);
  if (partition != nullptr) change(partition->Mutable());
}

void LivePartitions::ForEach(Read read) {
  state_.ForEachPartition([&](Part& part) {
    const auto number = static_cast<uint32_t>(part.number);
    read(part.table, number, **(*part.state.tables.Find(part.table))->partitions.Find(number));
  });
}

void LivePartitions::With(const PartitionName& name, Change change) {
  const std::shared_ptr<Part> part = state_.parts().Find({name.table, name.number});
  if (part == nullptr) return;
  const FairLockGuard lock(part->lock);
  if (!stop_.running() || !part->exists || part->forgotten) return;
  const absl::Status changed = OperationStep([&] {
    change(PartitionIn(*part).Mutable());
    return absl::OkStatus();
  });
  if (!changed.ok()) stop_.Stop(StoreStopped(changed)).IgnoreError();
}

}  // namespace epochal::replay
