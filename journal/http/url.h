#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace epochal::http {

struct Url {
  // Nothing unless it is a well-formed HTTP or HTTPS URL. `text` may be relative to `base`.
  static std::optional<Url> Parse(const std::string& text, const std::string& base = "");

  // Without the parts that may be secret.
  std::string Shown() const { return origin + path; }

  std::string whole;
  std::string origin;  // The scheme, the host and any port that is not the usual one.
  std::string path;
  std::string query;
  bool has_user = false;
};

// All but letters, digits and -._~/ in upper-case hex, as AWS signs it.
std::string EncodePath(std::string_view path);

// The same as EncodePath, but it encodes "/" too.
std::string EncodeQueryValue(std::string_view value);

// Turns each %XX into its byte, and leaves "+" as it is.
std::string DecodePercents(const std::string& text);

// Whether a segment of the path is "." or "..", which URL parsers remove.
bool HasDotSegment(std::string_view path);

// No proxy can reach such a host.
bool IsLoopback(std::string_view url);

}  // namespace epochal::http
