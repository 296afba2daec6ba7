// A client of a store's socket that does only what a test tells it to.
#pragma once

#include <fcntl.h>
#include <sys/socket.h>

#include <optional>
#include <string>

#include "tests/support/json.h"
#include "tools/protocol/socket/endpoint.h"

namespace epochal::test {

class Peer {
 public:
  explicit Peer(const std::string& store) : Peer(protocol::ConnectTo(store).value()) {}
  explicit Peer(protocol::Descriptor socket) : socket_(std::move(socket)) {
    fcntl(socket_.get(), F_SETFL, 0);
  }

  // Returns false once the server has ended the connection.
  bool Send(std::string_view text) const {
    while (!text.empty()) {
      const ssize_t sent = send(socket_.get(), text.data(), text.size(), MSG_NOSIGNAL);
      if (sent < 0) return false;
      text.remove_prefix(sent);
    }
    return true;
  }

  // Sends as much as the socket takes without waiting.
  void Flood(std::string_view line) const {
    while (send(socket_.get(), line.data(), line.size(), MSG_NOSIGNAL | MSG_DONTWAIT) > 0) {
    }
  }

  void EndRequests() const { shutdown(socket_.get(), SHUT_WR); }

  void AwaitBytes() const {
    char byte = 0;
    recv(socket_.get(), &byte, 1, MSG_PEEK);
  }

  // Null at the end of the connection.
  Json Receive() {
    size_t end = 0;
    while ((end = unread_.find('\n')) == std::string::npos) {
      std::string chunk(1 << 16, '\0');
      const ssize_t got = recv(socket_.get(), chunk.data(), chunk.size(), 0);
      if (got <= 0) return nullptr;
      unread_.append(chunk, 0, got);
    }
    Json answer = Json::parse(unread_.substr(0, end));
    unread_.erase(0, end + 1);
    return answer;
  }

  Json Ask(const std::string& request) {
    Send(request + "\n");
    return Receive();
  }

 private:
  protocol::Descriptor socket_;
  std::string unread_;
};

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long lines are split.
// Table "t" with keys in two partitions, and view "v" with a clean and a dirty partition.
inline const std::vector<std::string> kSampleStore = {
    R"({"op":"createTable","table":"t"})",
    R"({"op":"startConsuming","table":"t","segment":"s0"})",
    R"({"op":"addRecords","table":"t","segment":"s0","records":[{"key":"a","value":100},)"
    R"({"key":"a","value":120},{"key":7,"value":1,"delete":true},{"keyHex":"ff00","value":2}]})",
    R"({"op":"addSegment","table":"t","partition":3,"segment":"u","records":[{"key":"a","value":5}]})",
    R"({"op":"createMv","mv":"v"})",
    R"({"op":"alterPartitionStates","mv":"v","partitionStates":)"
    R"({"p1":{"refreshEpoch":1,"latestEpoch":1},"p2":{"refreshEpoch":1,"latestEpoch":2}}})",
};
// NOLINTEND(bugprone-suspicious-missing-comma)

}  // namespace epochal::test
