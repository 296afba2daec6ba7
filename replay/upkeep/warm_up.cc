#include "replay/upkeep/warm_up.h"

#include "base/boundaries.h"
#include "replay/runs/run_piece.h"
#include "state/upsert/handlers/fetch.h"
#include "state/upsert/layers/flush.h"
#include "state/upsert/layers/settle.h"

namespace epochal::replay {
namespace {

using state::Partition;
using state::Piece;

// How many more bytes of pages the partition would take if it were resident. With its slot and its
// share of the free room, an entry takes about 1.7 times what it takes in a run.
uint64_t BytesToBeResident(const Partition& partition) {
  uint64_t entries = 0;
  uint64_t bytes = 0;
  for (const Piece& piece : *partition.layers->pieces) {
    entries += piece.entries;
    bytes += piece.bytes;
  }
  const uint64_t all = partition.key_count + partition.previous_count;
  const uint64_t missing = all - std::min(all, partition.keys.size() + partition.previous.size());
  return missing * (bytes * 17 / 10 / std::max<uint64_t>(entries, 1));
}

bool HasDamage(const Partition& partition) {
  return std::ranges::any_of(*partition.layers->pieces,
                             [](const Piece& piece) { return !RunPiece::Of(piece).damage().ok(); });
}

// Reads outside the partition's lock. What it has read is of use only while the pieces stay the
// same, and no flush is about to change them.
void WarmPartition(Partitions& partitions, const PartitionName& name,
                   absl::FunctionRef<bool()> go_on) {
  std::optional<Partition> copy;
  state::Cow<std::vector<Piece>> pieces;
  uint64_t position = 0;
  partitions.With(name, [&](const Partition& partition) {
    if (partition.resident()) return;
    pieces = partition.layers->pieces;
    position = partition.layers->resident_end;
    copy = state::OnlyPieces(partition, *pieces);
  });
  if (!copy) return;
  state::EntryScan scan(*copy, {.range = {.begin = position}});
  for (bool current = true; std::exchange(current, false) && go_on() && scan.Next();) {
    partitions.With(name, [&](Partition& partition) {
      current = partition.layered() && &*partition.layers->pieces == &*pieces &&
                partition.layers->resident_end == position && !partition.layers->flushing;
      if (current) state::MakeResident(partition, scan.entries(), scan.position());
    });
    position = scan.position();
  }
}

}  // namespace

bool WarmUp(Partitions& partitions, const MemoryBudget& budget, bool only_busy,
            absl::FunctionRef<bool()> go_on) {
  std::vector<PartitionName> names;
  uint64_t bytes = 0;
  partitions.ForEach([&](std::string_view table, uint32_t number, const Partition& partition) {
    if (partition.resident() || HasDamage(partition)) return;
    bytes += BytesToBeResident(partition);
    if (!only_busy || partition.layers->lookups_made > state::LookupsWorthAScan(partition)) {
      names.push_back({std::string(table), number});
    }
  });
  if (!budget.HasRoomFor(bytes)) return false;
  const auto while_there_is_room = [&] { return go_on() && !budget.IsTight(); };
  for (const PartitionName& name : names) {
    Reading([&] { WarmPartition(partitions, name, while_there_is_room); }).IgnoreError();
  }
  return true;
}

void LoadIndexes(Partitions& partitions, absl::FunctionRef<bool()> go_on) {
  std::vector<Piece> pieces;
  partitions.ForEach([&](std::string_view /*table*/, uint32_t /*number*/,
                         const Partition& partition) {
    if (partition.resident()) return;
    pieces.insert(pieces.end(), partition.layers->pieces->begin(), partition.layers->pieces->end());
  });
  for (const Piece& piece : pieces)
    Reading([&] { RunPiece::Of(piece).LoadIndexes(go_on); }).IgnoreError();
}

}  // namespace epochal::replay
