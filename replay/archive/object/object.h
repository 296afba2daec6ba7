// Resolves a path or a URL to an object, and sends the requests for a remote one.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "epochal/range_reader.h"
#include "journal/http/client.h"
#include "journal/http/signature.h"
#include "journal/http/url.h"

namespace epochal::archive {

// The path that `url` names, or nothing if it is remote.
std::optional<std::string> LocalPathOf(const std::string& url);

// An object behind HTTP or S3.
class Object {
 public:
  static absl::StatusOr<std::unique_ptr<Object>> Locate(const std::string& url,
                                                        const SourceOptions& options);

  const std::string& name() const { return name_; }
  std::string identity() const;
  bool is_s3() const { return s3_; }

  // Signs and sends a request, following redirects. `request.url` is empty, or for an object in S3
  // an encoded query with its "?". The callbacks see only a reply of 2xx, 412 or 416; any other is
  // an error.
  absl::Status Send(http::Request request);

  // Calls `attempt` until it succeeds, fails permanently or has used up its attempts.
  absl::Status Retry(const std::function<absl::Status()>& attempt) const;

  uint64_t requests() const { return requests_; }

 private:
  Object(const SourceOptions& options, http::Tls tls)
      : options_(options), client_(std::move(tls)) {}

  absl::Status LocateInS3(const std::string& url);
  bool SignsFor(const http::Url& url) const;
  absl::StatusOr<http::Url> Redirected(const http::Url& from, const http::Head& head) const;
  absl::Status SendOnce(http::Request request, http::Head& head, std::string& complaint);
  absl::Status Refused(const http::Url& url, const http::Head& head, std::string_view body) const;
  std::string AdviceOnDenial(const http::Url& url, std::string_view code) const;

  const SourceOptions options_;
  http::Client client_;
  std::string name_;
  http::Url url_;
  bool s3_ = false;
  std::string region_;
  http::S3Credentials credentials_;  // Without a key id, requests are unsigned.
  std::atomic<uint64_t> requests_ = 0;
};

// Returns the text of the first `element` in `xml`. S3's replies need no real XML parser.
std::string XmlText(std::string_view xml, std::string_view element);

std::unique_ptr<RangeReader> MakeFileReader(const std::string& path);
std::unique_ptr<RangeReader> MakeHttpReader(std::unique_ptr<Object> object);

}  // namespace epochal::archive
