#include "journal/etcd/client.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <simdjson.h>

#include "base/errors.h"
#include "base/text.h"

namespace epochal::journal::etcd {
namespace {

using namespace std::chrono_literals;
using simdjson::dom::element;

// How long a node may stay silent, as a paused or partitioned one does, before the next is tried.
// The time doubles with each round of the endpoints, so that a merely slow cluster can answer.
constexpr std::chrono::milliseconds kSilence = 2s;
constexpr std::chrono::milliseconds kAttemptLimit = 60s;

// gRPC's codes.
enum Code : int64_t {
  kNone = 0,  // The reply is not from etcd.
  kCancelled = 1,
  kUnknown = 2,
  kDeadline = 4,
  kNotFound = 5,
  kInternal = 13,
  kUnavailable = 14,
  kUnauthenticated = 16
};

// Requests are filled in with fmt, since their bytes are all in base64. nlohmann-json would not do:
// its destructor allocates, and so would abort a host that is out of memory.
std::string Base64(std::string_view bytes) {
  return absl::Base64Escape({bytes.data(), bytes.size()});
}

std::string MembersOf(const Keys& keys) {
  return fmt::format(R"("key":"{}","range_end":"{}")", Base64(keys.begin), Base64(keys.end));
}

// The gateway leaves out whatever is empty, false or 0, and writes 64-bit numbers as strings.
template <typename T>
T At(element from, std::string_view pointer) {
  T value{};
  return from.at_pointer(pointer).get(value) == simdjson::SUCCESS ? value : T{};
}

int64_t NumberAt(element from, std::string_view pointer) {
  int64_t number = 0;
  return absl::SimpleAtoi(std::string(At<std::string_view>(from, pointer)), &number) ? number : 0;
}

std::string BytesAt(element from, std::string_view pointer) {
  const auto text = At<std::string_view>(from, pointer);
  std::string bytes;
  absl::Base64Unescape({text.data(), text.size()}, &bytes);
  return bytes;
}

template <typename Visit>
void ForEachAt(element from, std::string_view pointer, const Visit& visit) {
  if (simdjson::dom::array list; from.at_pointer(pointer).get(list) == simdjson::SUCCESS) {
    for (const element each : list) visit(each);
  }
}

absl::Status NoGateway() {
  return absl::UnavailableError("the endpoint does not answer as etcd's JSON gateway does");
}

bool ParseJson(simdjson::dom::parser& parser, const std::string& text, element& root) {
  const simdjson::error_code error = parser.parse(text).get(root);
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  return error == simdjson::SUCCESS;
}

// Fails unless the JSON has the member at `header`, as every real answer from etcd does.
template <typename Read>
auto Parse(const std::string& text, std::string_view header, const Read& read)
    -> absl::StatusOr<decltype(read(element()))> {
  simdjson::dom::parser parser;
  element root;
  if (!ParseJson(parser, text, root) || root.at_pointer(header).error() != simdjson::SUCCESS) {
    return NoGateway();
  }
  return read(root);
}

Reply ReplyOf(element root) {
  Reply reply{At<bool>(root, "/succeeded"), NumberAt(root, "/header/revision"), {}};
  ForEachAt(root, "/responses", [&reply](element response) {
    element range;
    if (response["response_range"].get(range) != simdjson::SUCCESS) return;
    Reply::Found& found = reply.found.emplace_back();
    found.more = At<bool>(range, "/more");
    ForEachAt(range, "/kvs", [&found](element pair) {
      found.pairs.emplace_back(BytesAt(pair, "/key"), BytesAt(pair, "/value"));
    });
  });
  return reply;
}

struct Complaint {
  int64_t code = 0;
  std::string message;

  bool Says(std::string_view words) const { return message.find(words) != std::string::npos; }
};

// The gateway's errors have one of these forms, each with a "message" beside the code:
//
//                                  Unary                  In a stream
//   Upstream's 3.4 and 3.5         {"error":…,"code":N}   {"error":{"grpc_code":N}}
//   3.6, and Debian 13's 3.5       {"code":N}             {"error":{"code":N}}
//
// Returns nothing for any other form, or for a proxy's look-alike with an HTTP status as its code.
std::optional<Complaint> ParseComplaint(const std::string& text) {
  simdjson::dom::parser parser;
  element error;
  if (!ParseJson(parser, text, error)) return std::nullopt;
  if (error["error"].is_object()) error = error["error"].value();
  Complaint complaint{At<int64_t>(error, "/grpc_code"),
                      std::string(At<std::string_view>(error, "/message"))};
  if (complaint.code == kNone) complaint.code = At<int64_t>(error, "/code");
  if (complaint.message.empty()) complaint.message = At<std::string_view>(error, "/error");
  const bool from_grpc = complaint.code > kNone && complaint.code <= kUnauthenticated;
  // The gateway's own words for a path that it does not serve.
  const bool unrouted = complaint.code == kNotFound && complaint.message == "Not Found";
  if (!from_grpc || unrouted || complaint.message.empty()) return std::nullopt;
  return complaint;
}

// A stream has a message on each line, and may end with an error after its answer.
std::string FirstLine(const std::string& text) { return text.substr(0, text.find('\n')); }

Complaint ComplaintOf(int status, const std::string& body) {
  if (const auto parsed = ParseComplaint(body)) return *parsed;
  if (const auto parsed = ParseComplaint(FirstLine(body))) return *parsed;
  return {status >= 500 ? kUnavailable : kNone,
          fmt::format("HTTP {} {}", status, FirstLine(body).substr(0, 200))};
}

// Matches the message, because the error's code is 14 before etcd 3.6 and 9 from then on.
bool IsFromLearner(const Complaint& complaint) {
  return complaint.Says("not supported for learner");
}

bool IsOverQuota(const Complaint& complaint) { return complaint.Says("database space exceeded"); }

// An oversized request gets the same message, but with the server's own limit as the number.
bool IsOverOldGatewaysLimit(const Complaint& complaint) {
  return complaint.Says("received message larger than max") && complaint.Says("vs. 4194304)");
}

std::string_view AdviceOn(const Complaint& complaint) {
  if (IsOverQuota(complaint)) {
    return "; etcd's quota is full (NOSPACE). Its owner must compact and defragment it, or raise "
           "the quota, and disarm the alarm";
  }
  if (IsOverOldGatewaysLimit(complaint)) {
    return "; this etcd is too old: up to 3.4.16 its JSON gateway cannot return more than 4 MiB, "
           "so upgrade it";
  }
  if (IsFromLearner(complaint)) return "; this node is a learner, so name a voting member too";
  if (complaint.Says("compacted")) return "; etcd was compacted during the read, so try again";
  if (complaint.Says("user name is empty")) return "; it needs a user, and EPOCHAL_ETCD_PASSWORD";
  if (complaint.Says("authentication failed")) return "; check the user, and EPOCHAL_ETCD_PASSWORD";
  if (complaint.Says("permission denied")) return "; the user needs to read and write the prefix";
  return "";
}

// Converts an error from etcd to the status that Client::Post returns. Sets `doubt` if the request
// may have taken effect.
absl::Status StatusOf(const Complaint& complaint, bool& doubt) {
  const std::string message = complaint.message + std::string(AdviceOn(complaint));
  if (complaint.code == kUnauthenticated || complaint.Says("auth token") ||
      complaint.Says("auth store is old")) {
    return absl::UnauthenticatedError(message);
  }
  if (IsFromLearner(complaint) || complaint.Says("too many requests"))
    return http::Transient(message);
  if (IsOverOldGatewaysLimit(complaint)) {
    doubt = true;  // The gateway refused the reply, so the request may have taken effect.
    return absl::UnavailableError(message);
  }
  for (const Code passing : {kCancelled, kUnknown, kDeadline, kInternal, kUnavailable}) {
    if (complaint.code != passing) continue;
    doubt = true;
    return http::Transient(message);
  }
  return IsOverQuota(complaint) ? absl::ResourceExhaustedError(message)
                                : absl::AbortedError(message);
}

// Why an endpoint has no /v3/, from the body of its /version.
std::string WhyNoGateway(const std::string& about) {
  const std::string version = Parse(about, "/etcdserver", [](element root) {
                                return std::string(At<std::string_view>(root, "/etcdserver"));
                              }).value_or("");
  const std::vector<std::string> numbers = absl::StrSplit(version, '.');
  std::pair<int, int> release;
  if (numbers.size() < 2 || !absl::SimpleAtoi(numbers[0], &release.first) ||
      !absl::SimpleAtoi(numbers[1], &release.second)) {
    return "it is not etcd's client URL, or etcd's JSON gateway is off (enable-grpc-gateway)";
  }
  if (release < std::pair(3, 4))
    return fmt::format("etcd {} is too old; upgrade it to 3.4.17 or later", version);
  return fmt::format(
      "etcd {} has its JSON gateway off; start it with --enable-grpc-gateway, or with "
      "\"enable-grpc-gateway: true\" in its --config-file",
      version);
}

struct Response {
  int status = 0;
  std::string body;
};

absl::StatusOr<Response> Exchange(http::Client& client, http::Request request) {
  Response response;
  request.on_head = [&response](const http::Head& head) {
    response.status = head.status;
    return absl::OkStatus();
  };
  request.on_body = [&response](std::string_view bytes) {
    response.body += bytes;
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(client.Send(request));
  return response;
}

}  // namespace

Keys Keys::Under(const std::string& prefix) {
  std::string end = prefix;
  ++end.back();
  return {prefix, end};
}

Transaction& Transaction::If(std::string_view key, std::optional<std::string_view> value) {
  conditions_ += fmt::format(R"({}{{"key":"{}","result":"EQUAL",{}}})",
                             conditions_.empty() ? "" : ",", Base64(key),
                             value ? fmt::format(R"("target":"VALUE","value":"{}")", Base64(*value))
                                   : R"("target":"VERSION","version":"0")");
  return *this;
}

Transaction& Transaction::Put(std::string_view key, std::string_view value, int64_t lease) {
  NextStep() += fmt::format(R"({{"request_put":{{"key":"{}","value":"{}","lease":"{}"}}}})",
                            Base64(key), Base64(value), lease);
  return *this;
}

Transaction& Transaction::Delete(const Keys& keys) {
  NextStep() += fmt::format(R"({{"request_delete_range":{{{}}}}})", MembersOf(keys));
  return *this;
}

Transaction& Transaction::Get(const Keys& keys, uint64_t limit, int64_t revision) {
  NextStep() += fmt::format(R"({{"request_range":{{{},"limit":"{}","revision":"{}"}}}})",
                            MembersOf(keys), limit, revision);
  return *this;
}

Transaction& Transaction::Else() {
  failure_.emplace();
  return *this;
}

std::string& Transaction::NextStep() {
  std::string& steps = failure_ ? *failure_ : success_;
  if (!steps.empty()) steps += ',';
  return steps;
}

std::string Transaction::Json() const {
  return fmt::format(R"({{"compare":[{}],"success":[{}],"failure":[{}]}})", conditions_, success_,
                     failure_.value_or(""));
}

Client::Client(Connection connection)
    : connection_(std::move(connection)), http_(connection_.tls) {}

absl::StatusOr<Reply> Client::Run(const Transaction& transaction, bool* doubt) {
  ASSIGN_OR_RETURN(const std::string text, Call("kv/txn", transaction.Json(), doubt));
  return Parse(text, "/header/revision", ReplyOf);
}

absl::StatusOr<int64_t> Client::GrantLease(std::chrono::seconds time) {
  ASSIGN_OR_RETURN(const std::string text,
                   Call("lease/grant", fmt::format(R"({{"TTL":"{}"}})", time.count())));
  return Parse(text, "/ID", [](element root) { return NumberAt(root, "/ID"); });
}

absl::StatusOr<bool> Client::RenewLease(int64_t lease) {
  ASSIGN_OR_RETURN(const std::string text,
                   Call("lease/keepalive", fmt::format(R"({{"ID":"{}"}})", lease)));
  return Parse(FirstLine(text), "/result",
               [](element root) { return NumberAt(root, "/result/TTL") > 0; });
}

absl::Status Client::RevokeLease(int64_t lease) {
  bool doubt = false;
  return Attempt({endpoint_, kSilence}, "kv/lease/revoke", fmt::format(R"({{"ID":"{}"}})", lease),
                 doubt)
      .status();
}

void Client::AwaitChange(const Keys& keys, int64_t revision) {
  const std::string body = fmt::format(R"({{"create_request":{{{},"start_revision":"{}"}}}})",
                                       MembersOf(keys), revision + 1);
  const Route route{endpoint_, kSilence};
  http::Request request = RequestFor(route, "watch", body, Token(route).value_or(""));
  request.time_limit = 1s;
  // The first line says that the watch has begun.
  request.on_body = [begun = false](std::string_view bytes) mutable {
    const bool more = begun || bytes.find('\n') < bytes.size() - 1;
    begun = bytes.find('\n') != std::string_view::npos;
    return more ? absl::CancelledError() : absl::OkStatus();
  };
  http_.Send(request).IgnoreError();
}

absl::StatusOr<std::string> Client::Call(const std::string& path, const std::string& body,
                                         bool* doubt) {
  bool ignored = false;
  const auto deadline = std::chrono::steady_clock::now() + connection_.patience;
  const size_t count = connection_.endpoints.size();
  std::chrono::milliseconds silence = kSilence;
  for (int round = 1;; ++round) {
    std::vector<std::string> failures;
    bool may_pass = false;
    for (size_t i = 0, first = endpoint_; i < count; ++i) {
      const size_t endpoint = (first + i) % count;
      absl::StatusOr<std::string> answer =
          Attempt({endpoint, silence}, path, body, doubt == nullptr ? ignored : *doubt);
      if (answer.ok()) {
        endpoint_ = endpoint;
        return answer;
      }
      failures.push_back(fmt::format("etcd at {}: {}", connection_.endpoints[endpoint],
                                     std::string(answer.status().message())));
      if (absl::IsResourceExhausted(answer.status()))
        return MakeError(Reason::kDiskFull, failures.back());
      if (!absl::IsUnavailable(answer.status())) return absl::UnavailableError(failures.back());
      may_pass |= http::IsTransient(answer.status());
    }
    if (!may_pass || hurried_ || std::chrono::steady_clock::now() >= deadline) {
      if (may_pass) failures.emplace_back("is a majority of its nodes up?");
      return absl::UnavailableError(fmt::format("{}", fmt::join(failures, "; ")));
    }
    http::BackOff(round, 20ms, 500ms);
    silence = std::min(2 * silence, kAttemptLimit);
  }
}

absl::StatusOr<std::string> Client::Attempt(Route route, const std::string& path,
                                            const std::string& body, bool& doubt) {
  ASSIGN_OR_RETURN(const std::string token, Token(route));
  absl::StatusOr<std::string> answer = Post(route, path, body, token, doubt);
  if (!absl::IsUnauthenticated(answer.status())) return answer;
  // Tokens expire, and a restart forgets them.
  MutexLock lock(mutex_);
  token_.clear();
  lock.Unlock();
  ASSIGN_OR_RETURN(const std::string fresh, Token(route));
  return Post(route, path, body, fresh, doubt);
}

absl::StatusOr<std::string> Client::Post(Route route, const std::string& path,
                                         const std::string& body, const std::string& token,
                                         bool& doubt) {
  absl::StatusOr<Response> response = Exchange(http_, RequestFor(route, path, body, token));
  if (!response.ok()) {
    doubt |= !http::WasNeverSent(response.status());
    return response.status();
  }
  const int status = response->status;
  std::string& text = response->body;
  if (status == 200 && text.starts_with('{') && !text.starts_with(R"({"error")"))
    return std::move(text);
  const Complaint complaint = ComplaintOf(status, text);
  if (complaint.code != kNone) return StatusOf(complaint, doubt);
  doubt = true;  // A proxy may have passed the request on.
  if (status == 200) return NoGateway();
  if (status != 404) return absl::UnavailableError(complaint.message);
  // etcd serves /version whatever its release, and whether or not the gateway is on.
  const absl::StatusOr<Response> about =
      Exchange(http_, {.url = connection_.endpoints[route.endpoint] + "/version",
                       .patience = route.silence,
                       .time_limit = route.silence});
  return absl::UnavailableError(
      fmt::format("{}; {}", complaint.message, WhyNoGateway(about.ok() ? about->body : "")));
}

http::Request Client::RequestFor(Route route, const std::string& path, const std::string& body,
                                 const std::string& token) const {
  // With the Hasleader header, a node that has no leader fails the request at once.
  http::Request request{.method = "POST",
                        .url = connection_.endpoints[route.endpoint] + "/v3/" + path,
                        .headers = {"Grpc-Metadata-Hasleader: true"},
                        .body = {body},
                        .patience = route.silence,
                        .time_limit = kAttemptLimit};
  if (!token.empty()) request.headers.push_back("Authorization: " + token);
  return request;
}

absl::StatusOr<std::string> Client::Token(Route route) {
  const MutexLock lock(mutex_);
  if (connection_.user.empty() || !token_.empty()) return token_;
  bool doubt = false;
  const std::string credentials =
      fmt::format(R"({{"name":{},"password":{}}})", JsonString(connection_.user),
                  JsonString(connection_.password));
  ASSIGN_OR_RETURN(const std::string text,
                   Post(route, "auth/authenticate", credentials, "", doubt));
  ASSIGN_OR_RETURN(token_, Parse(text, "/token", [](element root) {
                     return std::string(At<std::string_view>(root, "/token"));
                   }));
  return token_;
}

}  // namespace epochal::journal::etcd
