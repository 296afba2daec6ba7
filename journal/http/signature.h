// What S3 asks of a request: a signature of version 4, and a checksum of its body.
//
// libcurl can sign, but no one way of asking it suits its releases: 7.88 signs a query unsorted,
// 8.14 refuses to sign a path that it may not normalise, and 8.14 to 8.18 sign "%2B" as a space.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "journal/http/client.h"
#include "journal/http/url.h"

namespace epochal::http {

struct S3Credentials {
  std::string key_id;
  std::string secret;
  std::string token{};  // Only temporary credentials have one.
};

// Adds the headers that sign `request`, which must go to `url`. The signature covers the headers
// that the request has already, whose names must differ, but not its body. Throws if libcrypto
// fails.
void SignForS3(Request& request, const Url& url, const S3Credentials& credentials,
               std::string_view region,
               std::chrono::system_clock::time_point now = std::chrono::system_clock::now());

// The value of a Content-MD5 header, or nothing where libcrypto forbids MD5, as in FIPS mode.
std::optional<std::string> ContentMd5(const Body& body);

}  // namespace epochal::http
