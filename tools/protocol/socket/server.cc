#include "tools/protocol/socket/server.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <vector>

namespace epochal::protocol {
namespace {

// What all clients together may tie up. See Connection::held_bytes.
constexpr size_t kHeldBytes = size_t{256} << 20;

// The store and its host need most of the descriptors.
size_t MaxClients() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return std::min<rlim_t>(256, files.rlim_cur / 4);
}

void TurnAway(const Descriptor& socket, const absl::Status& why) {
  Output out;
  WriteAnswerLine(1, {why}, out);
  send(socket.get(), out.text().data(), out.text().size(), MSG_NOSIGNAL);
}

}  // namespace

absl::Status Server::Start() {
  const MutexLock not_stopping(stop_mutex_);
  if (stopped_) return Fail(Error::kRefused, "the store is closed");
  stop_ = Descriptor(eventfd(0, EFD_CLOEXEC));
  if (!stop_.is_open()) return journal::IoError("listen in", engine_.directory(), errno);
  ASSIGN_OR_RETURN(socket_, ListenIn(engine_.disk(), engine_.directory()));
  acceptor_ = std::thread([this] { AcceptAll(); });
  return absl::OkStatus();
}

void Server::Stop() noexcept {
  const MutexLock stopping(stop_mutex_);
  if (std::exchange(stopped_, true) || !socket_.is_open()) return;
  // A socket that stays behind is harmless, and the next writer removes it.
  ThreadStep([this] {
    return journal::Remove(engine_.disk(), replay::SocketPath(engine_.directory()));
  }).IgnoreError();
  eventfd_write(stop_.get(), 1);
  if (acceptor_.joinable()) acceptor_.join();
  socket_ = Descriptor();

  MutexLock lock(mutex_);
  std::list<Client> clients = std::move(clients_);
  clients_.clear();
  lock.Unlock();
  for (Client& client : clients) client.thread.join();
  stop_ = Descriptor();
}

void Server::AcceptAll() {
  constexpr int kShortagePauseMs = 100;
  std::array<pollfd, 2> wanted = {{{stop_.get(), POLLIN, 0}, {socket_.get(), POLLIN, 0}}};
  while (poll(wanted.data(), wanted.size(), -1) < 0 || wanted[0].revents == 0) {
    Descriptor socket(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (socket.is_open()) {
      // Without the memory or the thread for it, the client finds its connection closed.
      ThreadStep([&] { return Admit(std::move(socket)), absl::OkStatus(); }).IgnoreError();
    } else if (errno != EAGAIN) {
      poll(wanted.data(), 1, kShortagePauseMs);
    }
  }
}

void Server::Admit(Descriptor socket) {
  const Rights* const rights = RightsOf(socket);
  if (rights == nullptr)
    return TurnAway(socket, Fail(Reason::kDenied, "this store is private to its owner"));
  const MutexLock lock(mutex_);
  std::erase_if(clients_, [](Client& client) {
    if (!client.connection) client.thread.join();
    return !client.connection;
  });
  if (!MakeRoomForClient()) {
    return TurnAway(socket, Fail(Reason::kOutOfResources,
                                 "the writer is busy with too many clients; try again later"));
  }
  std::list<Client> fresh(1);
  Client& client = fresh.front();
  client.connection.emplace(std::move(socket), stop_.get(), [this] { KeepToBudget(); });
  client.thread = std::thread([this, &client, rights] { Serve(client, *rights); });
  clients_.splice(clients_.end(), fresh);
}

// Whatever ends the session, the client learns of it by the end of the connection.
void Server::Serve(Client& client, const Rights& rights) {
  ThreadStep([&] {
    input::ItemReader items(*client.connection);
    items.ExpectLines();
    return Session(engine_, rights, *client.connection).Run(items);
  }).IgnoreError();
  const MutexLock lock(mutex_);
  client.connection.reset();
}

// The socket's permissions have let the peer connect, so it is the owner, root, or in the group.
const Rights* Server::RightsOf(const Descriptor& socket) const {
  ucred peer{};
  socklen_t size = sizeof(peer);
  if (getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return nullptr;
  const journal::Access& access = *engine_.disk().access();
  if (peer.uid == access.owner || peer.uid == 0) return &owner_;
  return access.group_reads ? &group_ : nullptr;
}

// The client that has been idle for longest goes. But while many have asked nothing, one of those
// does, so that a flood of connections displaces neither a client at work nor one that has just
// come.
bool Server::MakeRoomForClient() {
  using Idle = std::pair<Connection::Clock::time_point, Connection*>;
  std::vector<Idle> idle;
  std::vector<Idle> silent;
  size_t count = 0;
  for (Client& client : clients_) {
    Connection& connection = *client.connection;
    if (connection.evicted()) continue;
    ++count;
    const auto since = connection.waiting_since();
    if (since) idle.emplace_back(*since, &connection);
    if (since && !connection.answered()) silent.push_back(idle.back());
  }
  if (count < MaxClients()) return true;
  if (idle.empty()) return false;
  std::ranges::min(silent.size() > count / 4 ? silent : idle).second->Evict();
  return true;
}

// The caller is not waiting yet, so it is spared: one large request or answer always gets through.
void Server::KeepToBudget() {
  const MutexLock lock(mutex_);
  while (true) {
    size_t total = 0;
    Connection* largest = nullptr;
    size_t most = Connection::kUncountedBytes;
    for (Client& client : clients_) {
      if (!client.connection || client.connection->evicted()) continue;
      const size_t bytes = client.connection->held_bytes();
      total += bytes;
      if (bytes > most && client.connection->waiting_since())
        std::tie(largest, most) = std::pair(&*client.connection, bytes);
    }
    if (total <= kHeldBytes || largest == nullptr) return;
    largest->Evict();
  }
}

}  // namespace epochal::protocol
