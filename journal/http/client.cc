#include "journal/http/client.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <exception>
#include <random>
#include <thread>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/cord.h>

#include "journal/http/url.h"

namespace epochal::http {
namespace {

constexpr const char* kTransientPayload = "epochal/transient";
constexpr long kBufferBytes = 512 << 10;

bool MayPass(CURLcode code) {
  switch (code) {
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_SEND_FAIL_REWIND:
    case CURLE_SSL_CONNECT_ERROR:
      return true;
    default:
      return false;
  }
}

class Exchange {
 public:
  Exchange(CURL* curl, const Request& request) : curl_(curl), request_(request) {}

  absl::Status Run(const Tls& tls) {
    const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(ListHeaders(),
                                                                     curl_slist_free_all);
    Set(CURLOPT_HTTPHEADER, headers.get());
    SetUp(tls);
    const CURLcode code = curl_easy_perform(curl_);
    if (thrown_) std::rethrow_exception(thrown_);
    if (!stopped_.ok() || code == CURLE_OK) return stopped_;
    // libcurl's detailed message may quote the URL, so it is shown only for TLS errors.
    const bool about_tls = code == CURLE_PEER_FAILED_VERIFICATION ||
                           code == CURLE_SSL_CACERT_BADFILE || code == CURLE_SSL_CERTPROBLEM ||
                           std::string_view(detail_.data()).find("SSL") != std::string_view::npos;
    const std::string message =
        about_tls ? std::string("TLS failed: ") + detail_.data() : curl_easy_strerror(code);
    if (!MayPass(code)) return absl::UnavailableError(message);
    absl::Status status = Transient(message);
    // libcurl reconnects when a kept connection dies, even after the body has been sent.
    const bool unconnected = code == CURLE_COULDNT_RESOLVE_HOST || code == CURLE_COULDNT_CONNECT;
    if (unconnected && uploaded_ == 0) status.SetPayload(kTransientPayload, absl::Cord("unsent"));
    return status;
  }

  bool answered() const { return head_.status != 0; }

 private:
  template <typename Value>
  void Set(CURLoption option, Value value) {
    curl_easy_setopt(curl_, option, value);
  }
  void SetIfGiven(CURLoption option, const std::string& text) {
    if (!text.empty()) Set(option, text.c_str());
  }

  curl_slist* ListHeaders() const {
    // A header without a value stops libcurl from adding its own.
    curl_slist* list =
        curl_slist_append(nullptr, request_.expect_continue ? "Expect: 100-continue" : "Expect:");
    for (const std::string& header : request_.headers)
      list = curl_slist_append(list, header.c_str());
    return list;
  }

  void SetUp(const Tls& tls) {
    Set(CURLOPT_URL, request_.url.c_str());
    Set(CURLOPT_PROTOCOLS_STR, "http,https");
    Set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    Set(CURLOPT_PATH_AS_IS, 1L);
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_USERAGENT, "epochal");
    Set(CURLOPT_BUFFERSIZE, kBufferBytes);
    Set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    if (IsLoopback(request_.url)) Set(CURLOPT_PROXY, "");
    Set(CURLOPT_ERRORBUFFER, detail_.data());
    SetIfGiven(CURLOPT_CAINFO, tls.ca_file);
    SetIfGiven(CURLOPT_SSLCERT, tls.cert_file);
    SetIfGiven(CURLOPT_SSLKEY, tls.key_file);
    Set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(request_.patience.count()));
    Set(CURLOPT_TIMEOUT_MS, static_cast<long>(request_.time_limit.count()));
    Set(CURLOPT_NOPROGRESS, 0L);
    Set(CURLOPT_XFERINFOFUNCTION, &Exchange::OnProgress);
    Set(CURLOPT_XFERINFODATA, this);
    Set(CURLOPT_HEADERFUNCTION, &Exchange::Call<&Exchange::OnHeader>);
    Set(CURLOPT_HEADERDATA, this);
    Set(CURLOPT_WRITEFUNCTION, &Exchange::Call<&Exchange::OnBody>);
    Set(CURLOPT_WRITEDATA, this);
    if (request_.method == "GET") return;
    Set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    Set(CURLOPT_UPLOAD, 1L);
    Set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
    // With no seek callback, libcurl cannot resend a body without the caller's knowledge.
    Set(CURLOPT_READFUNCTION, &Exchange::OnUpload);
    Set(CURLOPT_READDATA, this);
  }

  // Exceptions must not pass through libcurl, so they are kept for Run to rethrow.
  template <absl::Status (Exchange::*kMethod)(std::string_view)>
  static size_t Call(char* bytes, size_t /*one*/, size_t size, void* self) {
    Exchange& exchange = *static_cast<Exchange*>(self);
    try {
      exchange.stopped_ = (exchange.*kMethod)({bytes, size});
      return exchange.stopped_.ok() ? size : CURL_WRITEFUNC_ERROR;
    } catch (...) {
      exchange.thrown_ = std::current_exception();
      return CURL_WRITEFUNC_ERROR;
    }
  }

  absl::Status OnHeader(std::string_view text) {
    const absl::string_view line = absl::StripAsciiWhitespace({text.data(), text.size()});
    if (const size_t colon = line.find(':'); colon != absl::string_view::npos) {
      head_.headers[absl::AsciiStrToLower(line.substr(0, colon))] =
          std::string(absl::StripAsciiWhitespace(line.substr(colon + 1)));
    }
    if (!line.empty() || head_.status >= 200) return absl::OkStatus();  // Trailers are ignored.
    long status = 0;
    curl_easy_getinfo(curl_, CURLINFO_RESPONSE_CODE, &status);
    head_.status = static_cast<int>(status);
    if (status < 200) head_.headers.clear();
    return status >= 200 && request_.on_head ? request_.on_head(head_) : absl::OkStatus();
  }

  absl::Status OnBody(std::string_view bytes) {
    return request_.on_body ? request_.on_body(bytes) : absl::OkStatus();
  }

  // Detects a silent server sooner than libcurl's low-speed limit, which averages over seconds.
  static int OnProgress(void* self, curl_off_t /*expected*/, curl_off_t received,
                        curl_off_t /*to_send*/, curl_off_t sent) {
    Exchange& exchange = *static_cast<Exchange*>(self);
    const auto now = std::chrono::steady_clock::now();
    if (std::exchange(exchange.moved_, received + sent) != received + sent)
      exchange.moved_at_ = now;
    if (now - exchange.moved_at_ < exchange.request_.patience) return 0;
    exchange.stopped_ = Transient("the server has gone silent");
    return 1;
  }

  static size_t OnUpload(char* into, size_t /*one*/, size_t room, void* self) {
    Exchange& exchange = *static_cast<Exchange*>(self);
    const Body& body = exchange.request_.body;
    size_t filled = 0;
    try {
      while (filled < room && exchange.uploaded_ + filled < body.size()) {
        filled += body.At(exchange.uploaded_ + filled).copy(into + filled, room - filled);
      }
    } catch (...) {
      exchange.thrown_ = std::current_exception();
      return CURL_READFUNC_ABORT;
    }
    exchange.uploaded_ += filled;
    return filled;
  }

  CURL* const curl_;
  const Request& request_;
  std::array<char, CURL_ERROR_SIZE> detail_{};
  Head head_;
  uint64_t uploaded_ = 0;
  curl_off_t moved_ = -1;
  std::chrono::steady_clock::time_point moved_at_;
  absl::Status stopped_;
  std::exception_ptr thrown_;
};

}  // namespace

std::string Head::Get(const std::string& name) const {
  const auto at = headers.find(name);
  return at == headers.end() ? "" : at->second;
}

absl::Status Transient(std::string_view message) {
  absl::Status status = absl::UnavailableError({message.data(), message.size()});
  status.SetPayload(kTransientPayload, absl::Cord());
  return status;
}

bool IsTransient(const absl::Status& status) {
  return status.GetPayload(kTransientPayload).has_value();
}

bool WasNeverSent(const absl::Status& status) {
  return !status.GetPayload(kTransientPayload).value_or(absl::Cord()).empty();
}

Client::Client(Tls tls) : tls_(std::move(tls)) {
  static std::once_flag once;
  std::call_once(once, [] { curl_global_init(CURL_GLOBAL_DEFAULT); });
}

Client::Handle Client::TakeHandle() {
  const MutexLock lock(mutex_);
  if (idle_.empty()) return {curl_easy_init(), curl_easy_cleanup};
  Handle handle = std::move(idle_.back());
  idle_.pop_back();
  return handle;
}

absl::Status Client::Send(const Request& request) {
  Handle handle = TakeHandle();
  if (handle == nullptr) return absl::UnavailableError("out of memory");
  Exchange exchange(handle.get(), request);
  absl::Status status = exchange.Run(tls_);
  // Drop an unanswered handle: a pending rewind survives the reset, and would fail later requests.
  if (!exchange.answered()) return status;
  curl_easy_reset(handle.get());
  const MutexLock lock(mutex_);
  idle_.push_back(std::move(handle));
  return status;
}

void BackOff(int failed, std::chrono::milliseconds first, std::chrono::milliseconds most) {
  const std::chrono::microseconds bound = std::min(first * (1 << std::min(failed - 1, 20)), most);
  std::random_device random;
  std::this_thread::sleep_for(bound * std::uniform_real_distribution(0.5, 1.0)(random));
}

}  // namespace epochal::http
