#pragma once

#include <absl/status/statusor.h>

#include "replay/runs/run_writer.h"
#include "replay/upkeep/merge_plan.h"
#include "replay/upkeep/partitions.h"

namespace epochal::replay {

// Merges a state's runs, a step at a time, while operations and flushes go on. It leaves a damaged
// piece as it is, so that this holds up no other. One thread at a time may call.
class Merger {
 public:
  // Decides whether a step that is due is taken now.
  using Wanted = absl::FunctionRef<bool(const MergePlan&)>;

  Merger(Partitions& partitions, RunFolder& folder, MergePlanner planner = MergePlanner())
      : partitions_(partitions), folder_(folder), planner_(planner) {}

  // Takes the next step that is due, if it is wanted. Returns whether there may be more to do.
  absl::StatusOr<bool> Step(Wanted wanted, const RunWriter::GoOn& go_on = {});

  // Rewrites into the folder all runs that are elsewhere, so that an image can name them.
  absl::Status BringAllIn(const RunWriter::GoOn& go_on = {});

  bool HasRunsElsewhere() { return !TakeCensus(/*only_elsewhere=*/true).runs.empty(); }
  std::optional<MergePlan> Due() { return planner_.Next(TakeCensus(/*only_elsewhere=*/false)); }

  // That of a piece which was in use at the last Step, or OK.
  const absl::Status& damage() const { return damage_; }

 private:
  RunCensus TakeCensus(bool only_elsewhere);
  absl::Status Run(const MergePlan& plan, const RunWriter::GoOn& go_on);

  Partitions& partitions_;
  RunFolder& folder_;
  MergePlanner planner_;
  absl::Status damage_;
};

}  // namespace epochal::replay
