#include "tests/support/churn.h"

#include "replay/runs/run_check.h"
#include "replay/runs/run_piece.h"
#include "state/state_hash.h"
#include "state/upsert/layers/settle.h"

namespace epochal::test {

using state::Partition;

void Churn::Step(state::State& state) {
  if (state.level < 4) return;
  const auto tables = state.tables;
  for (const auto& [name, table] : tables) {
    for (const auto& entry : table->partitions) {
      Partition& partition = state.tables[name].Mutable().partitions[entry.first].Mutable();
      if (!partition.layered()) state::AddLayers(partition);
      const uint64_t place = state::PlaceHash(name, entry.first);
      if (random_.OneIn(2)) StepFlush(partition, place, under_way_[place]);
      if (random_.OneIn(3)) StepMerge(partition, under_way_[place]);
      if (random_.OneIn(6)) WarmUp(partition);
    }
  }
}

void Churn::StepFlush(Partition& partition, uint64_t place, UnderWay& work) {
  if (work.flush) {
    const uint64_t choice = random_.Below(8);
    choice == 0 ? state::AbandonFlush(partition)
                : state::EndFlush(partition, *work.flush, choice > 3);
    ++counts_[choice == 0 ? "abandon" : choice > 3 ? "evict" : "keep"];
    counts_["whole"] += work.flush->whole ? 1 : 0;
    work.flush.reset();
  } else if (!partition.layers->lower.empty()) {
    while (state::DrainSome(partition) && !random_.OneIn(3)) {
    }
    ++counts_["drain"];
  } else if (state::HasUnsaved(partition)) {
    state::BeginFlush(partition, place);
    replay::RunWriter writer(folder_, 0);
    work.flush = Must(state::WriteFlush(partition, writer));
    Must(writer.Finish());
  } else if (random_.OneIn(2)) {
    state::Evict(partition);
  }
}

void Churn::StepMerge(Partition& partition, UnderWay& work) {
  if (work.merge) {
    state::EndMerge(partition, work.merge->inputs, work.merge->buckets, work.merge->merged);
    ++counts_["merge"];
    return work.merge.reset();
  }
  const size_t width = size_t{256} >> random_.Below(3);
  const size_t begin = random_.Below(256 / width) * width;
  Merge merge{{}, state::BucketsBetween(begin, begin + width), {}};
  for (const state::Piece& piece : *partition.layers->pieces) {
    if ((piece.buckets & merge.buckets).any() && !random_.OneIn(4)) merge.inputs.push_back(piece);
  }
  if (merge.inputs.empty()) return;
  replay::RunWriter writer(folder_, 0);
  merge.merged = Must(
      state::WriteMerge(state::OnlyPieces(partition, merge.inputs), begin, begin + width, writer));
  Must(writer.Finish());
  if (merge.merged)
    Must(replay::CheckRun(*replay::RunPiece::Of(*merge.merged).file(), partition.keys.seed()));
  work.merge = std::move(merge);
}

void Churn::WarmUp(Partition& partition) {
  if (partition.resident() || partition.layers->flushing) return;
  const uint64_t begin = partition.layers->resident_end;
  const uint64_t end = std::min(begin + 1 + random_.Below(2 * state::PositionRange::kEnd),
                                state::PositionRange::kEnd);
  const Partition stored = state::OnlyPieces(partition, *partition.layers->pieces);
  for (state::EntryScan scan(stored, {.range = {begin, end}}); scan.Next();) {
    state::MakeResident(partition, scan.entries(), scan.position());
  }
  ++counts_[partition.resident() ? "warm" : "half warm"];
}

}  // namespace epochal::test
