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
#include "journal/http/body.h"

namespace epochal::http {

// Paths of PEM files. Servers are always verified: without `ca_file`, by the system's authorities.
struct Tls {
  std::string ca_file{};
  std::string cert_file{};
  std::string key_file{};
};

struct Head {
  int status = 0;
  std::map<std::string, std::string> headers;  // Keyed by lower-case name.

  std::string Get(const std::string& name) const;  // Empty if the header is absent.
};

struct Request {
  std::string method = "GET";
  std::string url{};
  std::vector<std::string> headers{};
  Body body{};

  // Sends the body only once the server has agreed to take it. That costs a round trip, but a
  // server that hangs up on a large body may lose its refusal with the connection.
  bool expect_continue = false;

  // How long the server may stay silent, and how long the whole exchange may take (0 for no limit).
  std::chrono::milliseconds patience{30'000};
  std::chrono::milliseconds time_limit{0};

  // An error from either callback ends the exchange, and Send returns it.
  std::function<absl::Status(const Head&)> on_head{};
  std::function<absl::Status(std::string_view)> on_body{};
};

// Makes an error that a retry may not meet: a timeout, a reset, a refused connection.
absl::Status Transient(std::string_view message);
bool IsTransient(const absl::Status& status);

// Whether the error shows that none of the request's body was sent.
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

// Sleeps before a retry, for a random time that doubles with each of the `failed` attempts.
void BackOff(int failed, std::chrono::milliseconds first, std::chrono::milliseconds most);

}  // namespace epochal::http
