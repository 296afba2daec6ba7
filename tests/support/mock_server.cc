#include "tests/support/mock_server.h"

#include <arpa/inet.h>
#include <unistd.h>

#include <array>
#include <future>
#include <sstream>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "tools/must.h"

namespace epochal::test {

MockServer::MockServer(Handler handler)
    : handler_(std::move(handler)), listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  Require(bind(listener_, generic, size) == 0 && listen(listener_, SOMAXCONN) == 0 &&
              getsockname(listener_, generic, &size) == 0,
          "cannot listen");
  port_ = ntohs(address.sin_port);
  acceptor_ = std::thread([this] {
    std::vector<std::future<void>> served;
    for (int connection = 0;
         (connection = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      std::erase_if(served, [](auto& each) {
        return each.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
      });
      served.push_back(std::async(std::launch::async, &MockServer::Serve, this, connection));
    }
  });
}

MockServer::~MockServer() {
  StopListening();
  acceptor_.join();
  close(listener_);
}

void MockServer::StopListening() const { shutdown(listener_, SHUT_RDWR); }

std::string MockServer::Url(const std::string& path) const {
  return fmt::format("http://127.0.0.1:{}{}", port_, path);
}

std::vector<MockServer::Request> MockServer::requests() {
  const MutexLock lock(mutex_);
  return requests_;
}

std::string MockServer::Reply(int status, const std::string& headers, const std::string& body) {
  return fmt::format("HTTP/1.1 {} Mock\r\nConnection: close\r\nContent-Length: {}\r\n{}\r\n{}",
                     status, body.size(), headers, body);
}

std::string MockServer::KeepAlive(const std::string& body) {
  return fmt::format("HTTP/1.1 200 Mock\r\nConnection: keep-alive\r\nContent-Length: {}\r\n\r\n{}",
                     body.size(), body);
}

void MockServer::Serve(int connection) {
  while (Answer(connection)) {
  }
  close(connection);
}

bool MockServer::Answer(int connection) {
  std::string bytes;
  const auto receive = [&] {
    std::array<char, 65536> more{};
    const ssize_t got = read(connection, more.data(), more.size());
    bytes.append(more.data(), std::max<ssize_t>(got, 0));
    return got > 0;
  };
  while (bytes.find("\r\n\r\n") == std::string::npos && receive()) {
  }
  if (bytes.empty()) return false;
  Request request;
  std::istringstream head(bytes);
  std::string line;
  std::getline(head >> request.method >> request.target, line);
  while (std::getline(head, line) && line.size() > 1) {
    const size_t colon = line.find(':');
    request.headers[absl::AsciiStrToLower(line.substr(0, colon))] =
        std::string(absl::StripAsciiWhitespace(line.substr(colon + 1)));
  }
  bytes.erase(0, bytes.find("\r\n\r\n") + 4);
  const size_t size = request.headers.contains("content-length")
                          ? std::stoul(request.headers["content-length"])
                          : 0;
  if (request.headers.contains("expect")) {
    constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
    send(connection, kContinue.data(), kContinue.size(), MSG_NOSIGNAL);
  }
  while (bytes.size() < size && receive()) {
  }
  request.body = bytes;
  {
    const MutexLock lock(mutex_);
    requests_.push_back(request);
  }
  const std::string reply = handler_(request);
  send(connection, reply.data(), reply.size(), MSG_NOSIGNAL);
  return reply.find("\r\nConnection: keep-alive\r\n") != std::string::npos;
}

}  // namespace epochal::test
