#include "epochal/listener.h"

#include "replay/internals.h"
#include "tools/protocol/socket/server.h"

namespace epochal {

absl::StatusOr<std::unique_ptr<Listener>> Listener::Start(Store& store,
                                                          const ListenerOptions& options) {
  return PublicCall([&]() -> absl::StatusOr<std::unique_ptr<Listener>> {
    replay::Engine& engine = *replay::Internals::EngineOf(store);
    ASSIGN_OR_RETURN(protocol::Rights rights, protocol::Rights::Of(options));
    const auto server = std::make_shared<protocol::Server>(engine, std::move(rights));
    std::unique_ptr<Listener> listener(new Listener);
    listener->stop_ = std::make_shared<std::function<void()>>([server] { server->Stop(); });
    RETURN_IF_ERROR(engine.BeforeUnlock(listener->stop_));
    RETURN_IF_ERROR(server->Start());
    return listener;
  });
}

// A Close on another thread still finds `stop_` meanwhile, and so waits for the server too.
Listener::~Listener() {
  if (stop_ != nullptr) (*stop_)();
}

}  // namespace epochal
