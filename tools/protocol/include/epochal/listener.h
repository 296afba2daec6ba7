// Lets operators and other programs reach a store while a host has it open. They speak the protocol
// of docs/reference/protocol.md on the Unix socket `socket` in the store's directory.
#pragma once

#include <functional>
#include <memory>

#include <absl/status/statusor.h>

#include "epochal/names.h"

namespace epochal {

class Store;

// What the store's owner and root may do through the socket. Whoever can read the store may read.
struct ListenerOptions {
  // By their names in JSON. They go round the host's own guards and caches, so let in only those
  // that it can bear. An atomic is let in if all its operations are.
  Names operations = {"invalidateMv", "setAttributes"};
  bool all_operations = false;
  bool checkpoints = true;
};

// Listens until it is destroyed or the store is closed, and may outlive the store. It has a thread
// of its own, and one for each client. A client that is slow, endless or gone holds up no commit,
// and raises no signal.
class Listener {
 public:
  // Error::kExists if the store has a listener already.
  static absl::StatusOr<std::unique_ptr<Listener>> Start(Store& store,
                                                         const ListenerOptions& options = {});

  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();  // Answers the requests that it has read, and waits for a checkpoint among them.

 private:
  Listener() = default;

  std::shared_ptr<const std::function<void()>> stop_;
};

}  // namespace epochal
