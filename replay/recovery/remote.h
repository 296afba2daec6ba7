#pragma once

#include <cstdint>
#include <memory>

#include <absl/status/statusor.h>

#include "journal/journal.h"
#include "replay/memory/slab_memory.h"
#include "state/state.h"

namespace epochal::replay {

// A state, and where the journal stands at its index.
struct PlacedState {
  state::State state;
  journal::Position position;
};

// A journal that is kept elsewhere than in the store's directory, which then holds only images.
class Remote {
 public:
  virtual ~Remote() = default;

  virtual absl::StatusOr<std::shared_ptr<const journal::Journal>> List() = 0;

  // Loads the newest bundle, at or before index `latest`, from which the journal continues. Used
  // when a replica has no image to start from. The state's pages will come from `memory`.
  virtual absl::StatusOr<PlacedState> LoadBundle(uint64_t latest,
                                                 std::shared_ptr<SlabMemory> memory) = 0;
};

}  // namespace epochal::replay
