// etcd's JSON gateway: transactions, leases and watches, on whichever endpoint answers.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "base/mutex.h"
#include "journal/http/client.h"

namespace epochal::journal::etcd {

struct Connection {
  std::vector<std::string> endpoints;
  http::Tls tls{};
  std::string user{};
  std::string password{};
  std::chrono::milliseconds patience{15'000};  // How long a call goes on trying.
};

// The keys from `begin` up to, but not including, `end`. If `end` is empty, only the key `begin`.
struct Keys {
  static Keys Under(const std::string& prefix);

  std::string begin;
  std::string end{};
};

// Runs the steps added before Else() if all its conditions hold, and otherwise those added after.
class Transaction {
 public:
  // Requires `key` to have `value`, or to be absent if `value` is nullopt.
  Transaction& If(std::string_view key, std::optional<std::string_view> value);
  Transaction& Put(std::string_view key, std::string_view value, int64_t lease = 0);
  Transaction& Delete(const Keys& keys);
  Transaction& Get(const Keys& keys, uint64_t limit = 0, int64_t revision = 0);
  Transaction& Else();

  std::string Json() const;

 private:
  std::string& NextStep();

  std::string conditions_;
  std::string success_;
  std::optional<std::string> failure_;
};

struct Reply {
  struct Found {
    std::vector<std::pair<std::string, std::string>> pairs;  // Keys and values.
    bool more = false;

    std::optional<std::string> value() const {
      return pairs.empty() ? std::nullopt : std::optional(pairs[0].second);
    }
  };

  bool succeeded = false;
  int64_t revision = 0;
  std::vector<Found> found;  // One for each Get in the branch that ran.
};

// May be used by many threads at once. Errors are kUnavailable, and hold no secret.
class Client {
 public:
  explicit Client(Connection connection);

  // The transaction may be sent many times, and may take effect after an error, so it must be safe
  // to repeat and to arrive late. Sets `doubt` if an attempt went unanswered.
  absl::StatusOr<Reply> Run(const Transaction& transaction, bool* doubt = nullptr);

  absl::StatusOr<int64_t> GrantLease(std::chrono::seconds time);
  absl::StatusOr<bool> RenewLease(int64_t lease);  // False if the lease has ended.
  absl::Status RevokeLease(int64_t lease);

  // Returns when one of the keys may have changed since `revision`, and at the latest in a second.
  void AwaitChange(const Keys& keys, int64_t revision);

  // From now on, calls give up after one round of the endpoints.
  void Hurry() { hurried_ = true; }

 private:
  // Where a request goes, and how long that endpoint may stay silent.
  struct Route {
    size_t endpoint = 0;
    std::chrono::milliseconds silence;
  };

  absl::StatusOr<std::string> Call(const std::string& path, const std::string& body,
                                   bool* doubt = nullptr);

  // Attempt, Post and Token fail with kUnavailable where another endpoint may do better. Any other
  // error is the cluster's own answer.
  absl::StatusOr<std::string> Attempt(Route route, const std::string& path, const std::string& body,
                                      bool& doubt);
  absl::StatusOr<std::string> Post(Route route, const std::string& path, const std::string& body,
                                   const std::string& token, bool& doubt);
  absl::StatusOr<std::string> Token(Route route);

  http::Request RequestFor(Route route, const std::string& path, const std::string& body,
                           const std::string& token) const;

  const Connection connection_;
  http::Client http_;
  std::atomic<size_t> endpoint_ = 0;  // The endpoint that answered last.
  std::atomic<bool> hurried_ = false;
  Mutex mutex_;  // Held while a token is fetched, so that the threads share one.
  std::string token_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace epochal::journal::etcd
