#include "journal/http/url.h"

#include <curl/curl.h>

#include <memory>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

namespace epochal::http {

std::optional<Url> Url::Parse(const std::string& text, const std::string& base) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  for (const std::string* each : {&base, &text}) {
    if (each->empty()) continue;
    if (curl_url_set(parsed.get(), CURLUPART_URL, each->c_str(), CURLU_ALLOW_SPACE) != CURLUE_OK)
      return {};
  }
  const auto part = [&parsed](CURLUPart which, unsigned flags = 0) {
    char* value = nullptr;
    curl_url_get(parsed.get(), which, &value, flags);
    std::string copy = value == nullptr ? "" : value;
    curl_free(value);
    return copy;
  };
  const std::string scheme = part(CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") return {};
  const std::string port = part(CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
  Url url{"",
          fmt::format("{}://{}{}{}", scheme, part(CURLUPART_HOST), port.empty() ? "" : ":", port),
          part(CURLUPART_PATH), part(CURLUPART_QUERY), !part(CURLUPART_USER).empty()};
  // Percent-encode spaces and non-ASCII bytes, as a browser does with a typed URL.
  for (const char c : part(CURLUPART_URL)) {
    url.whole += c == ' ' || (c & 0x80) != 0 ? EncodePath({&c, 1}) : std::string(1, c);
  }
  return url;
}

std::string EncodePath(std::string_view path) {
  std::string encoded;
  for (const char c : path) {
    const bool plain =
        absl::ascii_isalnum(c) || std::string_view("-._~/").find(c) != std::string_view::npos;
    encoded += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<uint8_t>(c));
  }
  return encoded;
}

std::string EncodeQueryValue(std::string_view value) {
  return absl::StrReplaceAll(EncodePath(value), {{"/", "%2F"}});
}

std::string DecodePercents(const std::string& text) {
  int size = 0;
  const std::unique_ptr<char, void (*)(void*)> decoded(
      curl_easy_unescape(nullptr, text.c_str(), static_cast<int>(text.size()), &size), curl_free);
  if (decoded == nullptr) throw std::bad_alloc();
  return {decoded.get(), static_cast<size_t>(size)};
}

bool HasDotSegment(std::string_view path) {
  const std::string enclosed = fmt::format("/{}/", path);
  return absl::StrContains(enclosed, "/./") || absl::StrContains(enclosed, "/../");
}

bool IsLoopback(std::string_view url) {
  url.remove_prefix(std::min(url.find("://") + 3, url.size()));
  for (const std::string_view host : {"127.0.0.1", "localhost", "[::1]"}) {
    if (url.starts_with(host) &&
        std::min(url.find_first_of(":/", host.size()), url.size()) == host.size())
      return true;
  }
  return false;
}

}  // namespace epochal::http
