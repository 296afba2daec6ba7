#include "replay/upkeep/merger.h"

#include "base/boundaries.h"
#include "replay/runs/run_piece.h"

namespace epochal::replay {

using state::Partition;
using state::Piece;

RunCensus Merger::TakeCensus(bool only_elsewhere) {
  RunCensus census;
  std::set<RunName> damaged;
  damage_ = absl::OkStatus();
  partitions_.ForEach(
      [&](std::string_view /*table*/, uint32_t /*number*/, const Partition& partition) {
        if (!partition.has_pieces()) return;
        uint64_t entries = 0;
        uint64_t bytes = 0;
        for (const Piece& piece : *partition.layers->pieces) {
          const RunPiece& stored = RunPiece::Of(piece);
          if (only_elsewhere && folder_.Has(*stored.file())) continue;
          if (const absl::Status damage = stored.damage(); !damage.ok()) {
            damage_.Update(damage);
            damaged.insert(stored.run());
            continue;
          }
          RunCensus::Use& use = census.runs[stored.run()];
          use.file_bytes = stored.file()->bytes();
          use.bytes += piece.InUse(piece.bytes);
          use.buckets |= piece.buckets;
          entries += piece.InUse(piece.entries);
          bytes += piece.InUse(piece.bytes);
        }
        // The unsaved entries count as needed: those that they replace are so until the next image.
        const uint64_t needed = partition.key_count + partition.previous_count;
        const double share =
            needed >= entries ? 1 : static_cast<double>(needed) / static_cast<double>(entries);
        census.needed_bytes += static_cast<uint64_t>(static_cast<double>(bytes) * share);
      });
  for (auto& [name, use] : census.runs) {
    if (damaged.contains(name)) use.file_bytes = use.bytes;  // No merge would free the file.
  }
  return census;
}

absl::Status Merger::Run(const MergePlan& plan, const RunWriter::GoOn& go_on) {
  const state::BucketSet range = state::BucketsBetween(plan.begin, plan.end);
  const auto inputs_of = [&](const Partition& partition) {
    std::vector<Piece> inputs;
    if (!partition.has_pieces()) return inputs;
    for (const Piece& piece : *partition.layers->pieces) {
      if (plan.runs.contains(piece.stored->run()) && (piece.buckets & range).any() &&
          RunPiece::Of(piece).damage().ok()) {
        inputs.push_back(piece);
      }
    }
    return inputs;
  };
  struct Item {
    PartitionName name;
    std::vector<Piece> inputs{};
    std::optional<Piece> merged{};
  };
  std::vector<Item> items;
  partitions_.ForEach([&](std::string_view table, uint32_t number, const Partition& partition) {
    if (!inputs_of(partition).empty()) items.push_back({{std::string(table), number}});
  });

  RunWriter writer(folder_, partitions_.index(), go_on);
  for (Item& item : items) {
    std::optional<Partition> copy;  // Taken late, since writers copy the bitmaps that it shares.
    partitions_.With(item.name, [&](const Partition& partition) {
      item.inputs = inputs_of(partition);
      if (!item.inputs.empty()) copy = state::OnlyPieces(partition, item.inputs);
    });
    if (!copy) continue;
    ASSIGN_OR_RETURN(item.merged, state::WriteMerge(*copy, plan.begin, plan.end, writer));
  }
  RETURN_IF_ERROR(writer.Finish());
  for (const Item& item : items) {
    if (item.inputs.empty()) continue;
    partitions_.With(item.name, [&](Partition& partition) {
      state::EndMerge(partition, item.inputs, range, item.merged);
    });
  }
  planner_.NoteDone(plan);
  return absl::OkStatus();
}

absl::StatusOr<bool> Merger::Step(Wanted wanted, const RunWriter::GoOn& go_on) {
  const std::optional<MergePlan> plan = Due();
  if (!plan || !wanted(*plan)) return false;
  absl::Status merged;
  const absl::Status read = Reading([&] { merged = Run(*plan, go_on); });
  if (!absl::IsDataLoss(read)) RETURN_IF_ERROR(read);  // The next step leaves a damaged piece out.
  RETURN_IF_ERROR(merged);
  return true;
}

absl::Status Merger::BringAllIn(const RunWriter::GoOn& go_on) {
  while (true) {
    const RunCensus census = TakeCensus(/*only_elsewhere=*/true);
    if (census.runs.empty()) return damage_;
    RETURN_IF_ERROR(ThreadStep([&] { return Run(planner_.NextOfAll(census), go_on); }));
  }
}

}  // namespace epochal::replay
