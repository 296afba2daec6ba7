// What the simulated hosts of views share: work in small steps that a seed interleaves, on a store
// that loses power now and then.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <iostream>
#include <map>
#include <string>

#include "tests/support/simulated_disk.h"

namespace epochal::test {

// How often each kind of event came about.
using Tally = std::map<std::string, uint64_t>;

// Whether `simulate(seed)` finds something wrong for a seed from 1 to `seeds`. Prints the first.
inline bool SomeSeedFails(uint64_t seeds, const std::function<std::string(uint64_t)>& simulate) {
  for (uint64_t seed = 1; seed <= seeds; ++seed) {
    const std::string wrong = simulate(seed);
    if (wrong.empty()) continue;
    std::cout << "seed " << seed << ": " << wrong << "\n";
    return true;
  }
  return false;
}

// Steps that run in order, with others' steps between them.
struct Activity {
  struct Step {
    std::string name;
    std::function<void()> run;
    bool needs_tables = false;  // It waits while a base change is under way.
  };

  std::deque<Step> steps;

  void Then(std::string name, std::function<void()> run, bool needs_tables = false) {
    steps.push_back({std::move(name), std::move(run), needs_tables});
  }
};

class SimulatedHost {
 protected:
  SimulatedHost(uint64_t seed, Tally& tally)
      : random_(seed), tally_(tally), engine_(Must(disk_.OpenStore(/*create=*/true))) {}

  template <typename Op>
  typename Op::Result Commit(const Op& operation) {
    return Must(engine_->CommitTyped(operation));
  }

  // A refresh gives up when it is told that it was cancelled.
  template <typename Op>
  std::optional<typename Op::Result> Attempt(Activity& refresh, const Op& operation) {
    absl::StatusOr<typename Op::Result> result = engine_->CommitTyped(operation);
    if (ErrorOf(result.status()) != Error::kStale) return Must(std::move(result));
    ++tally_["stale"];
    refresh.steps.clear();
    return std::nullopt;
  }

  // Returns the step's name.
  std::string RunNext(Activity& activity) {
    const Activity::Step step = std::move(activity.steps.front());
    activity.steps.pop_front();
    step.run();
    ++tally_[step.name];
    return step.name;
  }

  void CutPower(const std::string& after) {
    ++tally_["crash after " + after];
    if (random_.OneIn(3)) Must(engine_->Checkpoint());
    const DiskState left = disk_.state().AfterPowerCut(Loss::kAll, random_);
    engine_.reset();
    disk_.state() = left;
    engine_ = Must(disk_.OpenStore(/*create=*/false));
  }

  template <typename Map>
  auto AnyOf(Map& map) {
    return std::next(map.begin(), random_.Below(map.size()));
  }

  std::string AnyName(char prefix, uint64_t names) {
    return prefix + std::to_string(random_.Below(names));
  }

  Random random_;
  Tally& tally_;
  SimulatedDisk disk_;
  std::unique_ptr<replay::Engine> engine_;
  uint64_t serial_ = 0;
};

}  // namespace epochal::test
