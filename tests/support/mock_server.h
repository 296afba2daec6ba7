#pragma once

#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "base/mutex.h"

namespace epochal::test {

// An HTTP server on 127.0.0.1 for the faults that real ones cannot be made to have. It sends what
// its handler returns, byte for byte, and closes the connection unless that says `keep-alive`.
class MockServer {
 public:
  struct Request {
    std::string method;
    std::string target;
    std::map<std::string, std::string> headers;  // By their names in lower case.
    std::string body;
  };
  using Handler = std::function<std::string(Request&)>;

  explicit MockServer(Handler handler);
  MockServer(const MockServer&) = delete;
  MockServer& operator=(const MockServer&) = delete;
  ~MockServer();

  std::string Url(const std::string& path = "") const;
  std::vector<Request> requests();

  // New connections are refused from now on.
  void StopListening() const;

  // A well-formed reply. Each of `headers` ends in CRLF.
  static std::string Reply(int status, const std::string& headers = "",
                           const std::string& body = "");

  // A 200 that leaves the connection open. The client must be gone before the server is.
  static std::string KeepAlive(const std::string& body);

 private:
  void Serve(int connection);

  // Returns whether to wait for another request.
  bool Answer(int connection);

  const Handler handler_;
  int listener_ = -1;
  int port_ = 0;
  Mutex mutex_;
  std::vector<Request> requests_ ABSL_GUARDED_BY(mutex_);
  std::thread acceptor_;
};

}  // namespace epochal::test
