#include "replay/archive/object/object.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include "base/errors.h"
#include "replay/archive/v10/faults.h"

namespace epochal::archive {
namespace {

constexpr int kMaxRedirects = 5;
constexpr size_t kComplaintBytes = 4096;
constexpr std::chrono::milliseconds kLongestBackOff{10'000};

// Returns the value of the first of `names` that is set, or "".
std::string Setting(const SourceOptions& options, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* variable = options.setting ? nullptr : std::getenv(name);
    std::string value = options.setting       ? options.setting(name)
                        : variable == nullptr ? ""
                                              : variable;
    absl::StripAsciiWhitespace(&value);
    if (!value.empty()) return value;
  }
  return "";
}

bool IsWord(std::string_view text, std::string_view others) {
  return !text.empty() && std::all_of(text.begin(), text.end(), [others](char c) {
    return absl::ascii_isalnum(c) || others.find(c) != std::string_view::npos;
  });
}

bool IsAnswer(int status) { return status / 100 == 2 || status == 412 || status == 416; }

bool IsRedirect(const http::Head& head) {
  return head.status / 100 == 3 && !head.Get("location").empty();
}

// AWS has partitions, each with a domain of its own, and a region's name tells which it is in.
std::string_view AwsDomainOf(std::string_view region) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kDomains = {
      {{"cn-", "amazonaws.com.cn"},
       {"eusc-", "amazonaws.eu"},
       {"us-iso-", "c2s.ic.gov"},
       {"us-isob-", "sc2s.sgov.gov"},
       {"eu-isoe-", "cloud.adc-e.uk"},
       {"us-isof-", "csp.hci.ic.gov"}}};
  for (const auto& [prefix, domain] : kDomains) {
    if (region.starts_with(prefix)) return domain;
  }
  return "amazonaws.com";
}

// S3 answers 400 to a body that stalled, was cut short or was garbled on its way.
bool MayPassOnRetry(int status, std::string_view code) {
  if (status == 400)
    return code == "RequestTimeout" || code == "IncompleteBody" || code == "BadDigest";
  return status == 429 || status == 500 || (status >= 502 && status <= 504);
}

}  // namespace

std::optional<std::string> LocalPathOf(const std::string& url) {
  constexpr std::string_view kFile = "file://";
  if (url.starts_with(kFile)) return url.substr(kFile.size());
  const size_t colon = url.find("://");
  if (colon != std::string::npos && IsWord(url.substr(0, colon), "+")) return std::nullopt;
  return url;
}

absl::StatusOr<std::unique_ptr<RangeReader>> RangeReader::Open(const std::string& url,
                                                               const SourceOptions& options) {
  if (const auto path = LocalPathOf(url)) return MakeFileReader(*path);
  ASSIGN_OR_RETURN(auto object, Object::Locate(url, options));
  return MakeHttpReader(std::move(object));
}

absl::StatusOr<std::unique_ptr<Object>> Object::Locate(const std::string& url,
                                                       const SourceOptions& options) {
  std::unique_ptr<Object> object(new Object(
      options,
      {.ca_file = Setting(options, {"AWS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"})}));
  if (url.starts_with("s3://")) {
    RETURN_IF_ERROR(object->LocateInS3(url));
    return object;
  }
  const std::optional<http::Url> parsed = http::Url::Parse(url);
  if (!parsed) {
    return Fail(Error::kInvalid,
                "the {}:// URL is malformed, or is none of file, http, https and s3",
                url.substr(0, url.find(':')));
  }
  object->url_ = *parsed;
  object->name_ = parsed->Shown();
  return object;
}

absl::Status Object::LocateInS3(const std::string& url) {
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(url.substr(5), absl::MaxSplits('/', 1));
  const auto& [bucket, key] = parts;
  if (!IsWord(bucket, "-._") || key.empty()) {
    return Fail(Error::kInvalid,
                "an S3 URL is s3://BUCKET/KEY, and takes its credentials from AWS_* variables");
  }
  s3_ = true;
  name_ = url;
  region_ = Setting(options_, {"AWS_REGION", "AWS_DEFAULT_REGION"});
  if (region_.empty()) region_ = "us-east-1";
  credentials_ = {.key_id = Setting(options_, {"AWS_ACCESS_KEY_ID"}),
                  .secret = Setting(options_, {"AWS_SECRET_ACCESS_KEY"}),
                  .token = Setting(options_, {"AWS_SESSION_TOKEN"})};
  if (credentials_.key_id.empty() != credentials_.secret.empty()) {
    return Fail(Error::kInvalid,
                "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither");
  }
  // The key id and the token are sent in headers.
  if ((credentials_.key_id + credentials_.token).find_first_of("\r\n") != std::string::npos) {
    return Fail(Error::kInvalid, "AWS_ACCESS_KEY_ID and AWS_SESSION_TOKEN must each be one line");
  }
  std::string endpoint = Setting(options_, {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  // AWS's certificates do not cover a bucket with a dot in its name.
  const bool by_host = endpoint.empty() && IsWord(bucket, "-");
  if (endpoint.empty()) {
    endpoint = fmt::format("https://{}s3.{}.{}", by_host ? bucket + "." : "", region_,
                           AwsDomainOf(region_));
  }
  const std::optional<http::Url> parsed = http::Url::Parse(endpoint);
  if (!parsed || !IsWord(region_, "-_")) {
    return Fail(
        Error::kInvalid,
        "AWS_ENDPOINT_URL must be an http:// or https:// URL, and AWS_REGION a region's name");
  }
  url_.origin = parsed->origin;
  url_.path = parsed->path + (parsed->path.ends_with('/') ? "" : "/") +
              (by_host ? "" : bucket + "/") + http::EncodePath(key);
  url_.whole = url_.origin + url_.path;
  return absl::OkStatus();
}

// A signed URL names the same object whenever it was signed.
std::string Object::identity() const {
  std::string identity = url_.Shown();
  for (const absl::string_view parameter : absl::StrSplit(url_.query, '&', absl::SkipEmpty())) {
    const auto signs = [parameter](const char* start) {
      return absl::StartsWithIgnoreCase(parameter, start);
    };
    const auto starts = {"x-amz-", "x-goog-", "signature=", "expires=", "awsaccesskeyid="};
    if (std::none_of(starts.begin(), starts.end(), signs)) identity += "&" + std::string(parameter);
  }
  return identity;
}

bool Object::SignsFor(const http::Url& url) const {
  return !credentials_.key_id.empty() && url.origin == url_.origin;
}

absl::Status Object::Send(http::Request request) {
  request.patience = options_.patience;
  http::Url url = url_;
  url.whole += request.url;
  if (!request.url.empty()) url.query = request.url.substr(1);
  for (int hops = 0; hops <= kMaxRedirects; ++hops) {
    http::Request hop = request;
    hop.url = url.whole;
    if (SignsFor(url)) http::SignForS3(hop, url, credentials_, region_);
    http::Head head;
    std::string complaint;
    RETURN_IF_ERROR(SendOnce(std::move(hop), head, complaint));
    if (IsAnswer(head.status)) return absl::OkStatus();
    // Only 307 and 308 ask for an upload to be repeated elsewhere.
    if (!IsRedirect(head) || (request.method != "GET" && head.status < 307))
      return Refused(url, head, complaint);
    ASSIGN_OR_RETURN(url, Redirected(url, head));
  }
  return MakeFault(Fault::kProtocol,
                   fmt::format("{} redirects more than {} times", name_, kMaxRedirects));
}

absl::StatusOr<http::Url> Object::Redirected(const http::Url& from, const http::Head& head) const {
  // A redirect drops "." and ".." from the path, in the server or in our URL parser, and the result
  // names another object.
  if (s3_ && http::HasDotSegment(url_.path)) {
    return MakeFault(Fault::kProtocol,
                     name_ + R"( is redirected, which would drop the "." or ".." in its key; )"
                             "use a key without them, or the bucket's own endpoint");
  }
  // A user and password in the URL go along only if the location is relative.
  std::optional<http::Url> next = http::Url::Parse(head.Get("location"), from.Shown());
  if (next && next->origin == from.origin)
    next = http::Url::Parse(head.Get("location"), from.whole);
  if (!next || (from.origin.starts_with("https:") && !next->origin.starts_with("https:"))) {
    return MakeFault(Fault::kProtocol,
                     name_ + " redirects from HTTPS to HTTP, or to no HTTP URL at all");
  }
  return *next;
}

// Sends one request. Only a reply that passes IsAnswer reaches the request's callbacks.
absl::Status Object::SendOnce(http::Request request, http::Head& head, std::string& complaint) {
  absl::Status theirs;
  request.on_head = [&, on_head = request.on_head](const http::Head& got) {
    head = got;
    return IsAnswer(head.status) && on_head ? theirs = on_head(head) : absl::OkStatus();
  };
  request.on_body = [&, on_body = request.on_body](std::string_view bytes) {
    if (IsAnswer(head.status)) return on_body ? theirs = on_body(bytes) : absl::OkStatus();
    complaint += bytes;
    return complaint.size() < kComplaintBytes ? absl::OkStatus() : absl::CancelledError();
  };
  ++requests_;
  const absl::Status sent = client_.Send(request);
  if (!theirs.ok() || sent.ok() || (head.status != 0 && !IsAnswer(head.status))) return theirs;
  const std::string message = fmt::format("{}: {}", name_, MessageOf(sent));
  return http::IsTransient(sent) ? http::Transient(message) : MakeError(Error::kIo, message);
}

// Quotes only S3's error code from the body, since the rest may echo the request's secrets.
absl::Status Object::Refused(const http::Url& url, const http::Head& head,
                             std::string_view body) const {
  std::string message = fmt::format("{}: the server answered {}", name_, head.status);
  const std::string code = XmlText(body, "Code");
  if (IsWord(code, ".")) message += " " + code;
  if (code == "NoSuchUpload")
    return Fail(Error::kIo, "{}; the upload in parts is no longer open", message);
  if (head.status == 404 || head.status == 410)
    return Fail(Error::kNotFound, "{}; there is no such object", message);
  if (MayPassOnRetry(head.status, code)) return http::Transient(message);
  const std::string region = head.Get("x-amz-bucket-region");
  const bool elsewhere = IsWord(region, "-") && region != region_;
  if (elsewhere) message += "; set AWS_REGION to " + region;
  // The wrong region explains the denial of a signed request, but not of an unsigned one.
  if ((head.status == 401 || head.status == 403) && !(elsewhere && SignsFor(url)))
    message += "; " + AdviceOnDenial(url, code);
  return MakeError(Error::kIo, message);
}

std::string Object::AdviceOnDenial(const http::Url& url, std::string_view code) const {
  if (!s3_) return "access is denied";
  if (credentials_.key_id.empty()) {
    return "the request was unsigned, so check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY: they "
           "are not set, and profiles and instance roles are not read";
  }
  if (!SignsFor(url)) {
    return fmt::format(
        "the request was unsigned, because it was redirected to {}; set AWS_REGION or "
        "AWS_ENDPOINT_URL to where the bucket is",
        url.origin);
  }
  if (code == "RequestTimeTooSkewed") return "check this machine's clock";
  return "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
}

absl::Status Object::Retry(const std::function<absl::Status()>& attempt) const {
  for (int tried = 1;; ++tried) {
    absl::Status status = attempt();
    if (!http::IsTransient(status)) return status;
    if (tried >= options_.attempts) {
      return Fail(Error::kIo, "{} (gave up after {} attempts)", MessageOf(status), tried);
    }
    http::BackOff(tried, options_.backoff, kLongestBackOff);
  }
}

std::string XmlText(std::string_view xml, std::string_view element) {
  const size_t tag = xml.find(fmt::format("<{}>", element));
  if (tag == std::string_view::npos) return "";
  xml.remove_prefix(tag + element.size() + 2);
  return std::string(xml.substr(0, xml.find('<')));
}

}  // namespace epochal::archive
