#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace epochal::http {

struct Url {
  // Returns nothing unless `text` is a well-formed HTTP or HTTPS URL. It may be relative to `base`.
  static std::optional<Url> Parse(const std::string& text, const std::string& base = "");

  // The URL for messages, without the user and the query, which may be secret.
  std::string Shown() const { return origin + path; }

  std::string whole;
  std::string origin;  // The scheme, the host and any port that is not the usual one.
  std::string path;
  std::string query;
  bool has_user = false;
};

// Percent-encodes all but letters, digits and -._~/ in upper-case hex, as AWS signatures require.
std::string EncodePath(std::string_view path);

// Like EncodePath, but encodes "/" too.
std::string EncodeQueryValue(std::string_view value);

// Turns each %XX into its byte, and leaves "+" as it is.
std::string DecodePercents(const std::string& text);

// Whether a URL path segment is "." or "..", which URL parsers remove.
bool HasDotSegment(std::string_view path);

// Whether the URL's host is 127.0.0.1, localhost or [::1], which no proxy can reach.
bool IsLoopback(std::string_view url);

}  // namespace epochal::http
