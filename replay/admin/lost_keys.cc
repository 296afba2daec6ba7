#include "replay/admin/lost_keys.h"

#include "base/errors.h"
#include "state/audit.h"

namespace epochal::replay {
namespace {

using state::Partition;

void Empty(Partition& partition) {
  partition.keys = partition.keys.Emptied();
  partition.previous = partition.previous.Emptied();
  partition.layers.reset();
  partition.key_count = partition.previous_count = 0;
  partition.digest = {};
  partition.keys_lost = true;
  for (state::SegmentId id = 0; id < partition.segments.id_limit(); ++id) {
    if (!partition.segments.Has(id)) continue;
    state::Segment& segment = partition.segments.Mutable(id);
    segment.key_count = segment.previous_count = 0;
    segment.valid = segment.tombstones = state::DocSet();
    segment.ledger = {};
  }
}

}  // namespace

absl::Status DropUnreadableKeys(state::State& state) {
  const auto tables = state.tables;
  for (const auto& [name, table] : tables) {
    for (const auto& [number, partition] : table->partitions) {
      const absl::Status audit =
          partition->has_pieces() ? state::Audit(*partition) : absl::OkStatus();
      if (!absl::IsDataLoss(audit)) RETURN_IF_ERROR(audit);
      if (!audit.ok()) Empty(state.tables[name].Mutable().partitions[number].Mutable());
    }
  }
  return absl::OkStatus();
}

std::vector<std::string> FailTablesWithLostKeys(state::State& state) {
  std::vector<std::string> failed;
  const auto tables = state.tables;
  for (const auto& [name, table] : tables) {
    for (const auto& [number, partition] : table->partitions) {
      if (!partition->keys_lost) continue;
      state::Table& changed = state.tables[name].Mutable();
      Empty(changed.partitions[number].Mutable());
      changed.health = Health::kFailed;
      if (changed.failed_segment.empty()) changed.failed_segment = "(keys lost in a damaged run)";
      if (failed.empty() || failed.back() != name) failed.push_back(name);
    }
  }
  return failed;
}

}  // namespace epochal::replay
