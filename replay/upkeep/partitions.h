// The partitions that flushes, merges and warming up work on: an open store's, or a lone state's.
#pragma once

#include <string>

#include <absl/functional/function_ref.h>

#include "replay/engine/sequencer.h"
#include "replay/live/live_state.h"

namespace epochal::replay {

struct PartitionName {
  std::string table;
  uint32_t number = 0;
};

class Partitions {
 public:
  using Read =
      absl::FunctionRef<void(std::string_view table, uint32_t number, const state::Partition&)>;
  using Change = absl::FunctionRef<void(state::Partition&)>;

  virtual ~Partitions() = default;

  virtual uint64_t index() const = 0;  // For the names of runs.

  // Commits to a partition wait while either visits it. `change` must keep the content as it is.
  virtual void ForEach(Read read) = 0;

  // Does nothing if the partition is gone. It may also be a new one of the same name.
  virtual void With(const PartitionName& name, Change change) = 0;
};

// If a change throws, the state is unusable.
class StatePartitions : public Partitions {
 public:
  explicit StatePartitions(state::State& state) : state_(state) {}

  uint64_t index() const override { return state_.index; }
  void ForEach(Read read) override;
  void With(const PartitionName& name, Change change) override;

 private:
  state::State& state_;
};

// If a change throws, the store stops. A store that has stopped has no partitions.
class LivePartitions : public Partitions {
 public:
  LivePartitions(LiveState& state, const Sequencer& sequencer, journal::StopSignal& stop)
      : state_(state), sequencer_(sequencer), stop_(stop) {}

  uint64_t index() const override { return sequencer_.index(); }
  void ForEach(Read read) override;
  void With(const PartitionName& name, Change change) override;

 private:
  LiveState& state_;
  const Sequencer& sequencer_;
  journal::StopSignal& stop_;
};

}  // namespace epochal::replay
