#pragma once

#include <list>
#include <optional>
#include <thread>

#include "base/mutex.h"
#include "tools/protocol/socket/connection.h"

namespace epochal::protocol {

// Accepts clients on a store's socket, and runs a Session for each on a thread of its own. No lock
// of the store is held while a client is waited for. To keep within its limits on clients and on
// their memory, it ends connections that it is waiting for.
class Server {
 public:
  // The engine must live until Stop has returned.
  Server(replay::Engine& engine, Rights owner) : engine_(engine), owner_(std::move(owner)) {}
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  absl::Status Start();

  // Must be called before the destructor. Any thread may call, and more than once.
  void Stop() noexcept;

 private:
  struct Client {
    std::optional<Connection> connection;  // Reset by its thread, as the last thing that it does.
    std::thread thread;
  };

  void AcceptAll();
  void Admit(Descriptor socket);
  void Serve(Client& client, const Rights& rights);

  // Null if that user may not even read.
  const Rights* RightsOf(const Descriptor& socket) const;

  // Returns false if there are too many clients, and all are being worked for.
  bool MakeRoomForClient() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void KeepToBudget();

  replay::Engine& engine_;
  const Rights owner_;
  const Rights group_ = Rights::OnlyReads();

  Mutex stop_mutex_;  // Held during Start and Stop, which alone change the members up to mutex_.
  bool stopped_ = false;
  Descriptor stop_;  // Readable from the stop on.
  Descriptor socket_;
  std::thread acceptor_;

  Mutex mutex_ ABSL_ACQUIRED_AFTER(stop_mutex_);
  std::list<Client> clients_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace epochal::protocol
