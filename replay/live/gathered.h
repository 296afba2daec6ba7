#pragma once

#include <optional>

#include "replay/live/live_state.h"

namespace epochal::replay {

// The parts of a Hold as one state, for operations to be applied to. A lone partition or the views
// are such a state already. Any other parts are moved into a copy of the catalog, and back.
//
// If a step throws, the parts are unusable.
class Gathered {
 public:
  Gathered(LiveState& live, const Hold& hold);

  state::State& state() { return joined_ ? *joined_ : hold_.parts().front()->state; }

  // The index that must be durable for what the state shows to be.
  uint64_t rests_on() const { return rests_on_; }

  // Gives the parts back what is theirs, and returns whether the catalog may need UpdateCatalog.
  bool Scatter();

  void UpdateCatalog(Catalog& catalog, uint64_t index)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(catalog.mutex());

 private:
  void ScatterPartition(Part& part, bool table_may_differ);

  const Hold& hold_;
  uint64_t rests_on_;
  std::optional<state::State> joined_;
};

}  // namespace epochal::replay
