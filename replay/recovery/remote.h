#pragma once

#include <cstdint>
#include <memory>

#include <absl/status/statusor.h>

#include "journal/journal.h"
#include "state/state.h"

namespace epochal::replay {

// A state, and where the journal stands at its index.
struct Snapshot {
  state::State state;
  journal::Position position;
  bool as_writer = false;  // It was taken by the one who writes the journal.
};

// A journal that is kept elsewhere than in the store's directory, which then holds only images.
class Remote {
 public:
  virtual ~Remote() = default;

  virtual absl::StatusOr<std::shared_ptr<const journal::Journal>> List() = 0;

  // For one who has no image to start from: the newest bundle that the journal continues, up to
  // index `latest`.
  virtual absl::StatusOr<Snapshot> LoadBundle(uint64_t latest) = 0;
};

}  // namespace epochal::replay
