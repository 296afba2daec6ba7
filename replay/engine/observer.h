#pragma once

#include <memory>
#include <vector>

#include <absl/status/status.h>

#include "state/apply.h"

namespace epochal::replay {

class Engine;

// Lets code outside the engine follow the operations that it accepts.
class Observer {
 public:
  virtual ~Observer() = default;

  // Called in index order, on a writer and on a follower, before any read can see the operation.
  // The state's lock is held, so this must be quick and must not call the engine. An exception
  // stops the store.
  virtual void Applied(const state::Prepared& /*operation*/, const state::State& /*after*/) {}

  // Called on the committer's thread, under no lock and in no order, before it gets its result.
  virtual void Durable(const state::Prepared& /*operation*/, const Result& /*result*/) noexcept {}

  // The last chance to commit. An error becomes that of Engine::Close.
  virtual absl::Status BeforeClose(Engine& /*engine*/) { return absl::OkStatus(); }
};

using Observers = std::vector<std::shared_ptr<Observer>>;

}  // namespace epochal::replay
