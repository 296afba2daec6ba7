// What S3 asks of its clients: signatures, checksums, retries and endpoints.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/errors.h"
#include "base/mutex.h"
#include "journal/http/signature.h"
#include "replay/archive/object/object.h"
#include "replay/archive/object/upload.h"
#include "tests/support/basics.h"
#include "tests/support/mock_server.h"
#include "tests/support/needs.h"

namespace epochal::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// The signatures are those that botocore 1.43.11 makes of the same requests.
TEST(S3Signature, IsTheOneThatAwsComputes) {
  const auto sign = [](http::Request request, const std::string& path, const std::string& query,
                       const std::string& token = "") {
    const http::Url url{.whole = "", .origin = request.url, .path = path, .query = query};
    const auto now = std::chrono::system_clock::from_time_t(1'767'323'045);
    http::SignForS3(request, url, {"id", "a/secret+", token}, "eu-west-1", now);
    return request.headers.back();
  };
  const http::Request ranged{.url = "https://deep.s3.eu-west-1.amazonaws.com",
                             .headers = {"Range: bytes=0-9", "If-Match: \"1\""}};
  for (const char* spelling : {"/a%3Ab%20%C3%A9%2B~", "/a:b%20%c3%a9+%7E"}) {
    EXPECT_EQ(sign(ranged, spelling, ""),
              "Authorization: AWS4-HMAC-SHA256 Credential=id/20260102/eu-west-1/s3/aws4_request, "
              "SignedHeaders=host;if-match;range;x-amz-content-sha256;x-amz-date, "
              "Signature=7ea23b4e368145cf5052917b854f40650f0738c8c42c99c47724856e859939cc");
  }
  const std::string origin = "http://127.0.0.1:9000";
  EXPECT_THAT(sign({.url = origin}, "/deep/a/../b/./c//d", "", "to+ken/="),
              HasSubstr("=533850ae76878a2303bc879a279abb8e23cc958e492785655fc191fe0be5b2cb"));
  for (const char* spelling :
       {"uploadId=a%2Bb%2Fc%3D%20d&partNumber=2", "partNumber=2&uploadId=a%2bb/c=+d"}) {
    EXPECT_THAT(sign({.method = "PUT", .url = origin, .headers = {"Content-MD5: x"}, .body = {"b"}},
                     "/deep/k", spelling),
                HasSubstr("=7cc9ba6b0f77d67f58a160fcc5d17ac9dce0c45cfc4288ddce01bff4626ad28f"));
  }
  EXPECT_THAT(sign({.method = "POST",
                    .url = origin,
                    .headers = {"x-amz-meta-a-b: 1", "x-amz-meta-a: two   words"}},
                   "/deep/k", "uploads"),
              HasSubstr("=d8141188637f7bf902706b4d3c5d245e0eee9cef78eb4ba49e40216a7b1df24d"));
}

class S3Client : public testing::Test {
 protected:
  absl::Status Write(const std::string& key, const std::vector<std::string_view>& pieces,
                     uint64_t part_bytes = 1000) {
    return archive::Upload("s3://deep/" + key, pieces,
                           {.part_bytes = part_bytes, .source = options});
  }

  absl::StatusOr<std::string> Read(const std::string& key) {
    ASSIGN_OR_RETURN(const auto source, archive::RangeReader::Open("s3://deep/" + key, options));
    std::string read;
    const auto keep = [&read](std::string_view bytes) {
      read += bytes;
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(source->Read(0, UINT32_MAX, std::nullopt, keep).status());
    return read;
  }

  std::map<std::string, std::string> settings = {
      {"AWS_ACCESS_KEY_ID", tools::Seaweed::kKeyId},
      {"AWS_SECRET_ACCESS_KEY", tools::Seaweed::kSecret}};
  const archive::SourceOptions options{
      .attempts = 3,
      .backoff = std::chrono::milliseconds(1),
      .setting = [this](const std::string& name) { return settings[name]; }};
};

// Opening a source sends nothing.
TEST_F(S3Client, ARegionLeadsToTheDomainOfItsPartition) {
  for (const auto& [region, domain] :
       {std::pair("cn-north-1", "amazonaws.com.cn"),
        std::pair("cn-northwest-1", "amazonaws.com.cn"),
        std::pair("eusc-de-east-1", "amazonaws.eu"), std::pair("us-isob-east-1", "sc2s.sgov.gov"),
        std::pair("us-gov-west-1", "amazonaws.com"), std::pair("eu-west-1", "amazonaws.com")}) {
    settings["AWS_REGION"] = region;
    EXPECT_EQ(Must(archive::RangeReader::Open("s3://deep/k", options))->identity(),
              fmt::format("https://deep.s3.{}.{}/k", region, domain));
    EXPECT_EQ(Must(archive::RangeReader::Open("s3://a.b/k", options))->identity(),
              fmt::format("https://s3.{}.{}/a.b/k", region, domain));
  }
}

TEST_F(S3Client, ACredentialOfSeveralLinesIsRefused) {
  settings["AWS_SESSION_TOKEN"] = "hush\nhush";
  EXPECT_THAT(archive::RangeReader::Open("s3://deep/k", options).status().ToString(),
              AllOf(HasSubstr("one line"), Not(HasSubstr("hush"))));
}

// A bucket of one object. A test's `intercept` may answer in its place.
class MockS3 : public S3Client {
 protected:
  using Request = MockServer::Request;

  void SetUp() override { settings["AWS_ENDPOINT_URL"] = server.Url(); }

  static std::string Refusal(int status, const std::string& code, const std::string& headers = "") {
    return MockServer::Reply(status, headers, "<Error><Code>" + code + "</Code></Error>");
  }

  static bool Completes(const Request& request) {
    return request.body.starts_with("<CompleteMultipartUpload>");
  }

  void Intercept(std::function<std::optional<std::string>(Request&)> how) {
    const MutexLock lock(mutex);
    intercept = std::move(how);
  }

  std::string Serve(Request& request) {
    if (request.method == "GET") {
      return stored ? MockServer::Reply(200, metadata, *stored) : Refusal(404, "NoSuchKey");
    }
    if (request.target.ends_with("?uploads=")) {
      parts = "";
      parts_metadata.clear();
      for (const auto& [name, value] : request.headers) {
        if (name.starts_with("x-amz-meta-"))
          parts_metadata += fmt::format("{}: {}\r\n", name, value);
      }
      return MockServer::Reply(200, "", "<UploadId>a+b/c=</UploadId>");
    }
    if (request.target.find('?') == std::string::npos) {
      stored = request.body;
      return MockServer::Reply(200);
    }
    if (!parts || !request.target.ends_with("uploadId=a%2Bb%2Fc%3D"))
      return Refusal(404, "NoSuchUpload");
    if (request.method == "PUT") *parts += request.body;
    if (Completes(request)) {
      stored = parts;
      metadata = parts_metadata;
    }
    if (request.method != "PUT") parts.reset();
    return MockServer::Reply(200, "ETag: \"1\"\r\n");
  }

  Mutex mutex;  // Held while a request is served.
  std::function<std::optional<std::string>(Request&)> intercept ABSL_GUARDED_BY(mutex);
  std::optional<std::string> stored;
  std::string metadata;
  std::optional<std::string> parts;  // Of the upload that is open.
  std::string parts_metadata;
  MockServer server{[this](Request& request) {
    const MutexLock lock(mutex);
    const std::optional<std::string> reply = intercept ? intercept(request) : std::nullopt;
    return reply ? *reply : Serve(request);
  }};
};

TEST_F(MockS3, EveryObjectAndEveryPartHasItsChecksum) {
  Must(Write("k", {"a", "", "bc"}));
  Must(Write("k", {"ab", "ca"}, /*part_bytes=*/3));
  settings = {{"AWS_ENDPOINT_URL", server.Url()}};
  Must(Write("k", {"a"}));
  std::vector<std::string> checksums;
  for (Request& request : server.requests()) {
    if (request.method == "PUT") checksums.push_back(request.headers["content-md5"]);
  }
  // RFC 1321 gives these digests.
  const std::string abc = "kAFQmDzST7DWlj99KOF/cg==";
  const std::string a = "DMF1ucDxtqgxw5niaXcmYQ==";
  EXPECT_THAT(checksums, testing::ElementsAre(abc, abc, a, a));
}

TEST_F(MockS3, OnlyA400ThatBlamesTheTransferIsTriedAgain) {
  for (const auto& [code, passes] :
       {std::pair("RequestTimeout", true), std::pair("IncompleteBody", true),
        std::pair("BadDigest", true), std::pair("InvalidRequest", false)}) {
    // Refuses every other request.
    Intercept([refusal = Refusal(400, code), count = 0](Request& /*request*/) mutable {
      return ++count % 2 == 1 ? std::optional(refusal) : std::nullopt;
    });
    EXPECT_EQ(Write("k", {"abcd"}, /*part_bytes=*/3).ok(), passes) << code;
    if (passes) {
      EXPECT_EQ(Must(Read("k")), "abcd");
    }
  }
}

TEST_F(MockS3, ACompletionWhoseReplyWasLostIsFoundInTheObject) {
  for (const int lost : {1, options.attempts}) {
    Intercept([this, left = lost](Request& request) mutable -> std::optional<std::string> {
      if (!Completes(request) || left-- <= 0) return std::nullopt;
      Serve(request);
      return "";
    });
    const std::string content = fmt::format("lost {}", lost);
    EXPECT_EQ(Write("k", {content}, /*part_bytes=*/3), absl::OkStatus());
    EXPECT_EQ(Must(Read("k")), content);
  }
}

TEST_F(MockS3, AnAbortedUploadIsNotTakenForCompleted) {
  const auto write_aborted = [this] {
    Intercept([this](Request& request) {
      if (Completes(request)) parts.reset();
      return std::nullopt;
    });
    const absl::Status status = Write("k", {"newer"}, /*part_bytes=*/3);
    Intercept(nullptr);
    EXPECT_EQ(ErrorOf(status), Error::kIo);
    return status.ToString();
  };
  EXPECT_THAT(write_aborted(), AllOf(HasSubstr("NoSuchUpload"), HasSubstr("it is not there")));
  Must(Write("k", {"older"}, /*part_bytes=*/3));
  EXPECT_THAT(write_aborted(), HasSubstr("another object is in its place"));
  EXPECT_EQ(Must(Read("k")), "older");
}

TEST_F(MockS3, ADenialSaysWhetherTheRequestWasSigned) {
  const auto complaint = [this](const std::string& reply) {
    Intercept([reply](Request& /*request*/) { return reply; });
    return Read("k").status().ToString();
  };
  const std::string denied = Refusal(403, "AccessDenied");
  EXPECT_THAT(complaint(denied), AllOf(HasSubstr("check AWS_"), Not(HasSubstr("unsigned"))));
  EXPECT_THAT(complaint(Refusal(403, "RequestTimeTooSkewed")), HasSubstr("clock"));
  const MockServer other([&denied](Request& /*request*/) { return std::string(denied); });
  EXPECT_THAT(complaint(MockServer::Reply(307, "Location: " + other.Url("/k?hush") + "\r\n")),
              AllOf(HasSubstr("unsigned, because it was redirected to " + other.Url()),
                    Not(HasSubstr("hush"))));
  settings = {{"AWS_ENDPOINT_URL", server.Url()}};
  EXPECT_THAT(complaint(denied), AllOf(HasSubstr("unsigned"), HasSubstr("not set")));
  EXPECT_THAT(complaint(Refusal(403, "AccessDenied", "x-amz-bucket-region: eu-west-1\r\n")),
              AllOf(HasSubstr("unsigned"), HasSubstr("set AWS_REGION to eu-west-1")));
}

TEST_F(MockS3, DotSegmentsAreSentAsTheyAreAndNeverRedirected) {
  Must(Write("k", {"another object"}));
  for (const std::string key : {"a/../k", "./k", "k/.", "../deep/k"}) {
    Intercept(nullptr);
    Must(Read(key));
    EXPECT_EQ(server.requests().back().target, "/deep/" + key);
    Intercept([](Request& request) {
      return request.target == "/deep/k"
                 ? std::nullopt
                 : std::optional(MockServer::Reply(307, "Location: /deep/k\r\n"));
    });
    EXPECT_THAT(Read(key).status().ToString(), HasSubstr("would drop"));
    EXPECT_THAT(Write(key, {"x"}).ToString(), HasSubstr("would drop"));
  }
  EXPECT_EQ(Must(Read("..a/b../...")), "another object");
}

class RealS3 : public S3Client {
 protected:
  void SetUp() override {
    NEEDS_PROGRAM("weed");
    settings["AWS_ENDPOINT_URL"] = seaweed.emplace().endpoint();
  }

  std::optional<tools::Seaweed> seaweed;
};

TEST_F(RealS3, OddKeysAndQueriesPassItsCheckOfTheSignature) {
  const std::vector<std::string> keys = {"a+b", "a b",  "a%2Bb",      "a?b=c&d#e",
                                         "..a", "é:*'", "[x]{y}\"<>|"};
  for (const std::string& key : keys) Must(Write(key, {key}));
  for (const std::string& key : keys) EXPECT_EQ(Must(Read(key)), key);
  const auto object = Must(archive::Object::Locate("s3://deep/a+b", options));
  EXPECT_EQ(object->Send({.url = "?z=" + http::EncodeQueryValue("a+b/c= d") + "&a"}),
            absl::OkStatus());
}

TEST_F(RealS3, AnUploadIsRecognisedThoughNoCompletionWasAnswered) {
  const MockServer proxy([this](MockServer::Request& request) {
    http::Request forwarded{.method = request.method,
                            .url = seaweed->endpoint() + request.target,
                            .body = {request.body}};
    for (const auto& [name, value] : request.headers) {
      if (name != "expect") forwarded.headers.push_back(fmt::format("{}: {}", name, value));
    }
    http::Head head;
    std::string body;
    forwarded.on_head = [&head](const http::Head& got) {
      head = got;
      return absl::OkStatus();
    };
    forwarded.on_body = [&body](std::string_view bytes) {
      body += bytes;
      return absl::OkStatus();
    };
    Must(http::Client({}).Send(forwarded));
    if (request.body.starts_with("<CompleteMultipartUpload>")) return std::string();
    std::string headers;
    for (const auto& [name, value] : head.headers) {
      if (name == "etag" || name.starts_with("x-amz-"))
        headers += fmt::format("{}: {}\r\n", name, value);
    }
    return MockServer::Reply(head.status, headers, body);
  });
  const std::string content = Random(1).Bytes(6 << 20);
  settings["AWS_ENDPOINT_URL"] = proxy.Url();
  EXPECT_EQ(Write("k", {content}, /*part_bytes=*/5 << 20), absl::OkStatus());
  settings["AWS_ENDPOINT_URL"] = seaweed->endpoint();
  EXPECT_TRUE(Must(Read("k")) == content);
}

}  // namespace
}  // namespace epochal::test
