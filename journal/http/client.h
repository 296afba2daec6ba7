// One HTTP exchange at a time, over libcurl. Retries and redirects are for the caller.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/status.h>

#include "base/mutex.h"

namespace epochal::http {

// Paths of PEM files. Servers are always verified: without `ca_file`, by the system's authorities.
struct Tls {
  std::string ca_file{};
  std::string cert_file{};
  std::string key_file{};
};

struct Head {
  int status = 0;
  std::map<std::string, std::string> headers;  // By their names in lower case.

  std::string Get(const std::string& name) const;  // Empty if it is absent.
};

struct Request {
  std::string method = "GET";
  std::string url{};
  std::vector<std::string> headers{};
  std::vector<std::string_view> body{};  // In pieces.

  // Sends the body only once the server has agreed to take it. That costs a round trip, but a
  // server that hangs up on a large body may lose its refusal with the connection.
  bool expect_continue = false;

  // How long the server may stay silent, and how long everything may take, if that is not 0.
  std::chrono::milliseconds patience{30'000};
  std::chrono::milliseconds time_limit{0};

  // An error from either ends the exchange, and is its result.
  std::function<absl::Status(const Head&)> on_head{};
  std::function<absl::Status(std::string_view)> on_body{};
};

// Marks an error that another attempt may not meet: a timeout, a reset, a refused connection.
absl::Status Transient(std::string_view message);
bool IsTransient(const absl::Status& status);

// Whether the request's body is known not to have left.
bool WasNeverSent(const absl::Status& status);

// May be used by many threads at once, and keeps their connections open.
class Client {
 public:
  explicit Client(Tls tls);

  // Errors are kUnavailable, and do not repeat the URL, which may hold secrets.
  absl::Status Send(const Request& request);

 private:
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  Handle TakeHandle();

  const Tls tls_;
  Mutex mutex_;
  std::vector<Handle> idle_ ABSL_GUARDED_BY(mutex_);
};

// Sleeps before the next attempt: for a random time that doubles with each that has `failed`.
void BackOff(int failed, std::chrono::milliseconds first, std::chrono::milliseconds most);

}  // namespace epochal::http
