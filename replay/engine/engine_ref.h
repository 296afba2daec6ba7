#pragma once

#include <memory>

#include "replay/engine/engine.h"

namespace epochal::replay {

// For what may outlive its store, such as a host's guard. It keeps the engine alive only during a
// call.
class EngineRef {
 public:
  explicit EngineRef(const std::shared_ptr<Engine>& engine) : engine_(engine) {}

  // Returns `call(engine)`, or Error::kRefused if the store is gone.
  template <typename Call>
  auto With(const Call& call) const -> decltype(call(std::declval<Engine&>())) {
    const std::shared_ptr<Engine> engine = engine_.lock();
    if (engine == nullptr) return Fail(Error::kRefused, "the store is closed");
    return call(*engine);
  }

  template <typename Op>
  auto CommitTyped(const Op& operation) const {
    return With([&](Engine& engine) { return engine.CommitTyped(operation); });
  }

  template <typename Reader>
  auto ReadViews(const Reader& read) const {
    return With([&](Engine& engine) { return engine.ReadViews(Seen::kDurable, read); });
  }

 private:
  std::weak_ptr<Engine> engine_;
};

}  // namespace epochal::replay
