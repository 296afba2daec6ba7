#include "journal/http/signature.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <algorithm>
#include <map>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/time/time.h>
#include <fmt/core.h>

namespace epochal::http {
namespace {

constexpr std::string_view kAlgorithm = "AWS4-HMAC-SHA256";
constexpr const char* kNoSha256 = "cannot sign for S3: libcrypto failed to compute a SHA-256";

using NameAndValue = std::pair<std::string, std::string>;

std::optional<std::string> Digest(const EVP_MD* kind, const Body& body) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
  if (context == nullptr) throw std::bad_alloc();
  bool ok = EVP_DigestInit_ex(context.get(), kind, nullptr) == 1;
  for (uint64_t offset = 0; ok && offset < body.size();) {
    const std::string_view bytes = body.At(offset);
    ok = EVP_DigestUpdate(context.get(), bytes.data(), bytes.size()) == 1;
    offset += bytes.size();
  }
  std::string digest(EVP_MD_size(kind), '\0');
  auto* into = reinterpret_cast<unsigned char*>(digest.data());
  if (ok && EVP_DigestFinal_ex(context.get(), into, nullptr) == 1) return digest;
  ERR_clear_error();  // The thread's next TLS call would take the error for its own.
  return std::nullopt;
}

std::string HexSha256(std::string_view text) {
  const std::optional<std::string> digest = Digest(EVP_sha256(), text);
  if (!digest) throw std::runtime_error(kNoSha256);
  return absl::BytesToHexString(*digest);
}

std::string HmacSha256(std::string_view key, std::string_view text) {
  std::string code(EVP_MD_size(EVP_sha256()), '\0');
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
           reinterpret_cast<const unsigned char*>(text.data()), text.size(),
           reinterpret_cast<unsigned char*>(code.data()), nullptr) == nullptr) {
    throw std::runtime_error(kNoSha256);
  }
  return code;
}

// A server checks the signature against its own spelling of what it has decoded. S3 keeps "." and
// ".." path segments and repeated slashes, since they are part of a key.
std::string CanonicalPath(const std::string& path) { return EncodePath(DecodePercents(path)); }

std::string CanonicalQuery(const std::string& query) {
  const auto respell = [](const std::string& text) {
    return EncodeQueryValue(DecodePercents(absl::StrReplaceAll(text, {{"+", " "}})));
  };
  std::vector<NameAndValue> parameters;
  for (const absl::string_view text : absl::StrSplit(query, '&', absl::SkipEmpty())) {
    const NameAndValue parameter = absl::StrSplit(text, absl::MaxSplits('=', 1));
    parameters.emplace_back(respell(parameter.first), respell(parameter.second));
  }
  std::sort(parameters.begin(), parameters.end());
  return absl::StrJoin(parameters, "&", absl::PairFormatter("="));
}

std::map<std::string, std::string> CanonicalHeaders(const std::vector<std::string>& lines) {
  std::map<std::string, std::string> headers;
  for (const std::string& line : lines) {
    NameAndValue header = absl::StrSplit(line, absl::MaxSplits(':', 1));
    absl::RemoveExtraAsciiWhitespace(&header.second);
    headers[absl::AsciiStrToLower(header.first)] = header.second;
  }
  return headers;
}

}  // namespace

void SignForS3(Request& request, const Url& url, const S3Credentials& credentials,
               std::string_view region, std::chrono::system_clock::time_point now) {
  const std::string time =
      absl::FormatTime("%Y%m%dT%H%M%SZ", absl::FromChrono(now), absl::UTCTimeZone());
  const std::string day = time.substr(0, time.find('T'));
  const std::string payload = request.body.size() == 0 ? HexSha256("") : "UNSIGNED-PAYLOAD";
  request.headers.push_back("Host: " + url.origin.substr(url.origin.find("://") + 3));
  request.headers.push_back("x-amz-content-sha256: " + payload);
  request.headers.push_back("x-amz-date: " + time);
  if (!credentials.token.empty())
    request.headers.push_back("x-amz-security-token: " + credentials.token);

  std::string names;
  std::string lines;
  for (const auto& [name, value] : CanonicalHeaders(request.headers)) {
    names += (names.empty() ? "" : ";") + name;
    lines += fmt::format("{}:{}\n", name, value);
  }
  const std::string canonical =
      fmt::format("{}\n{}\n{}\n{}\n{}\n{}", request.method, CanonicalPath(url.path),
                  CanonicalQuery(url.query), lines, names, payload);

  const std::vector<std::string> scope_parts = {day, std::string(region), "s3", "aws4_request"};
  const std::string scope = absl::StrJoin(scope_parts, "/");
  std::string key = "AWS4" + credentials.secret;
  for (const std::string& part : scope_parts) key = HmacSha256(key, part);
  const std::string signature =
      HmacSha256(key, fmt::format("{}\n{}\n{}\n{}", kAlgorithm, time, scope, HexSha256(canonical)));
  request.headers.push_back(
      fmt::format("Authorization: {} Credential={}/{}, SignedHeaders={}, Signature={}", kAlgorithm,
                  credentials.key_id, scope, names, absl::BytesToHexString(signature)));
}

std::optional<std::string> ContentMd5(const Body& body) {
  const std::optional<std::string> digest = Digest(EVP_md5(), body);
  return digest ? std::optional(absl::Base64Escape(*digest)) : std::nullopt;
}

}  // namespace epochal::http
