#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "replay/runs/run_writer.h"
#include "tests/support/basics.h"

namespace epochal::test {

// Moves a state's entries between its layers at random, as a store's background threads would
// between any two operations. Flushes and merges stay under way over several calls.
class Churn {
 public:
  explicit Churn(uint64_t seed) : random_(seed) {}

  // Takes a step or two on each partition, if the state is at level 4. No step may change its
  // content.
  void Step(state::State& state);

  // How often each kind of step has been taken.
  const std::map<std::string, uint64_t>& counts() const { return counts_; }

 private:
  struct Merge {
    std::vector<state::Piece> inputs;
    state::BucketSet buckets;
    std::optional<state::Piece> merged;
  };
  struct UnderWay {
    std::optional<state::Flushed> flush;
    std::optional<Merge> merge;
  };

  void StepFlush(state::Partition& partition, uint64_t place, UnderWay& work);
  void StepMerge(state::Partition& partition, UnderWay& work);
  void WarmUp(state::Partition& partition);

  Random random_;
  replay::RunFolder folder_{{.scratch_folder = "/dev/shm"}};
  std::map<uint64_t, UnderWay> under_way_;  // By the partition's PlaceHash.
  std::map<std::string, uint64_t> counts_;
};

}  // namespace epochal::test
