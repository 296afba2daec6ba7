// Replies that no real server can be made to give.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/errors.h"
#include "base/mutex.h"
#include "replay/directory/scratch.h"
#include "tests/replay/archive/sample.h"
#include "tests/support/mock_server.h"

namespace epochal::test {
namespace {

using archive::Fault;
using archive::SegmentFile;
using testing::HasSubstr;
using Request = MockServer::Request;

// What is about to be sent, for a test to spoil.
struct Answer {
  int status = 206;
  std::string range;
  std::string more = "ETag: \"1\"\r\n";
  std::string body;
  std::optional<size_t> length;  // Without one, the body ends with the connection.

  std::string Bytes() const {
    if (status == 0) return "";
    return fmt::format("HTTP/1.1 {} Mock\r\nConnection: close\r\n{}{}{}\r\n{}", status,
                       range.empty() ? "" : "Content-Range: " + range + "\r\n",
                       length ? fmt::format("Content-Length: {}\r\n", *length) : "", more, body);
  }
};
using Spoil = std::function<void(Answer&)>;

class Http : public testing::Test {
 protected:
  std::string Serve(Request& request) {
    const std::string& asked = request.headers["range"];
    const size_t first = std::stoul(asked.substr(6));
    Answer answer;
    answer.body =
        sample.bytes.substr(first, std::stoul(asked.substr(asked.find('-') + 1)) + 1 - first);
    answer.length = answer.body.size();
    answer.range = Range(first, first + answer.body.size() - 1);
    const MutexLock lock(mutex);
    if (spoil && spoilt-- > 0) spoil(answer);
    return answer.Bytes();
  }

  std::string Range(size_t first, size_t last, size_t more = 0) const {
    return fmt::format("bytes {}-{}/{}", first, last, sample.bytes.size() + more);
  }

  void SpoilNext(int count, Spoil how) {
    const MutexLock lock(mutex);
    spoilt = count;
    spoil = std::move(how);
  }

  absl::StatusOr<std::unique_ptr<SegmentFile>> Open(const std::string& url) {
    return SegmentFile::Open(Must(archive::RangeReader::Open(url, options)),
                             scratch / std::to_string(++caches), "s");
  }

  const Sample sample{{kFar, 100, 100, 100}};
  const size_t b = sample.header_bytes + kFar;
  const std::vector<std::string> both = {"b", "c"};
  std::map<std::string, std::string> settings;
  archive::SourceOptions options{
      .attempts = 3,
      .backoff = std::chrono::milliseconds(1),
      .setting = [this](const std::string& name) { return settings[name]; }};
  const replay::Scratch scratch;
  int caches = 0;
  Mutex mutex;
  int spoilt ABSL_GUARDED_BY(mutex) = 0;
  Spoil spoil ABSL_GUARDED_BY(mutex);
  MockServer server{[this](Request& request) { return Serve(request); }};
};

TEST_F(Http, ABadReplyIsFinalSetsNoBitAndWritesNothingOutsideItsRange) {
  const std::vector<std::pair<Fault, Spoil>> cases = {
      {Fault::kChanged, [](Answer& a) { a.status = 412; }},
      {Fault::kChanged, [](Answer& a) { a.status = 416; }},
      {Fault::kChanged, [](Answer& a) { a.more = "ETag: \"2\"\r\n"; }},
      {Fault::kChanged, [this](Answer& a) { a.range = Range(b, b + 199, 1); }},
      {Fault::kNoRanges,
       [this](Answer& a) {
         a = {200, "", a.more, sample.bytes, sample.bytes.size()};
       }},
      {Fault::kNoRanges,
       [this](Answer& a) {
         a = {200, "", a.more, sample.bytes, {}};
       }},
      {Fault::kProtocol, [](Answer& a) { a.range.clear(); }},
      {Fault::kProtocol, [this](Answer& a) { a.range = Range(b + 1, b + 199); }},
      {Fault::kProtocol, [this](Answer& a) { a.range = Range(b, b + 200); }},
      {Fault::kProtocol, [](Answer& a) { a.length = (a.body += "excess").size(); }},
      {Fault::kProtocol,
       [](Answer& a) {
         a = {206, a.range, a.more, a.body + "excess", {}};
       }},
      {Fault::kProtocol, [](Answer& a) { a.more += "Content-Encoding: gzip\r\n"; }},
      {Fault::kOther, [](Answer& a) { a.status = 403; }},
      {Fault::kOther, [](Answer& a) { a.status = 501; }}};
  for (const auto& [fault, how] : cases) {
    const auto file = Must(Open(server.Url("/s")));
    const size_t before = server.requests().size();
    SpoilNext(1, how);
    const absl::Status status = file->Fetch(both);
    EXPECT_EQ(std::pair(ErrorOf(status), archive::FaultOf(status)), std::pair(Error::kIo, fault))
        << status;
    EXPECT_EQ(server.requests().size(), before + 1) << status;
    EXPECT_FALSE(file->IsCached("b")) << status;
    EXPECT_EQ(ReadFile(scratch / std::to_string(caches) + "/s.container.00000").substr(kFar + 200),
              std::string(100, '\0'));
    EXPECT_EQ(Must(file->Map("b")).bytes, sample.contents.at("b"));
  }
}

TEST_F(Http, WhatMayPassIsTriedAgainWithinBounds) {
  for (const int status : {0, 429, 500, 502, 503, 504}) {
    const auto file = Must(Open(server.Url("/s")));
    const size_t before = server.requests().size();
    SpoilNext(5, [status](Answer& a) { a.status = status; });
    EXPECT_THAT(std::string(MessageOf(file->Fetch(both))), HasSubstr("gave up after 3 attempts"));
    EXPECT_EQ(server.requests().size(), before + 3);
    EXPECT_EQ(Must(file->Map("c")).bytes, sample.contents.at("c"));
  }
}

TEST_F(Http, ASilentServerIsTriedAgain) {
  options.patience = std::chrono::seconds(1);
  std::atomic<int> asked = 0;
  MockServer silent([&](Request& request) {
    if (++asked > 1) return Serve(request);
    while (asked == 1) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return std::string();
  });
  EXPECT_TRUE(Open(silent.Url("/s")).ok());
  ++asked;
}

TEST_F(Http, AShortReplyIsContinuedAndOnlyWholeFilesCount) {
  const auto file = Must(Open(server.Url("/s")));
  SpoilNext(3, [](Answer& a) { a.body.resize(40); });
  EXPECT_EQ(ErrorOf(file->Fetch(both)), Error::kIo);
  Request last = server.requests().back();
  EXPECT_EQ(last.headers["range"], fmt::format("bytes={}-{}", b + 80, b + 199));
  EXPECT_EQ(last.headers["if-match"], "\"1\"");
  EXPECT_FALSE(last.headers.contains("accept-encoding"));
  EXPECT_TRUE(file->IsCached("b"));
  EXPECT_FALSE(file->IsCached("c"));
  SpoilNext(1, [](Answer& a) { a = {206, a.range, a.more, a.body.substr(0, 40), {}}; });
  for (const std::string& name : both)
    EXPECT_EQ(Must(file->Map(name)).bytes, sample.contents.at(name));
}

TEST_F(Http, WithoutAStrongTagTheTimeShowsAChange) {
  const auto dated = [](const std::string& time) {
    return [time](Answer& a) { a.more = "ETag: W/\"1\"\r\nLast-Modified: " + time + "\r\n"; };
  };
  SpoilNext(2, dated("Monday"));
  const auto file = Must(Open(server.Url("/s")));
  Must(file->Map("b"));
  EXPECT_FALSE(server.requests().back().headers.contains("if-match"));
  SpoilNext(1, dated("Tuesday"));
  EXPECT_EQ(archive::FaultOf(file->Map("c").status()), Fault::kChanged);
}

TEST_F(Http, AnUnsatisfiableFirstRangeIsATruncatedHeader) {
  SpoilNext(1, [](Answer& a) { a.status = 416; });
  EXPECT_THAT(std::string(MessageOf(Open(server.Url("/s")).status())),
              HasSubstr("header is truncated"));
  EXPECT_EQ(server.requests().size(), 1);
}

TEST_F(Http, EachHopIsSignedAfreshAndNoSecretLeavesItsOrigin) {
  MockServer origin([this](Request& request) {
    const bool first = request.target.starts_with("/bucket/");
    return MockServer::Reply(307, "Location: " + (first ? "/moved" : server.Url("/s")) + "\r\n");
  });
  settings = {{"AWS_ENDPOINT_URL", origin.Url()},
              {"AWS_ACCESS_KEY_ID", "id"},
              {"AWS_SECRET_ACCESS_KEY", "hush"},
              {"AWS_SESSION_TOKEN", "token"},
              {"AWS_REGION", "eu-west-1"}};
  Must(Open("s3://bucket/a:b é+~"));
  std::vector<Request> signed_requests = origin.requests();
  EXPECT_EQ(signed_requests.at(0).target, "/bucket/a%3Ab%20%C3%A9%2B~");
  for (Request& request : signed_requests) {
    EXPECT_THAT(request.headers["authorization"], HasSubstr("/eu-west-1/s3/aws4_request"));
    EXPECT_EQ(request.headers["x-amz-content-sha256"],
              "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
    EXPECT_EQ(request.headers["x-amz-security-token"], "token");
  }
  EXPECT_NE(signed_requests.at(0).headers["authorization"],
            signed_requests.at(1).headers["authorization"]);
  Must(Open("http://user:hush@" + origin.Url("/bucket/s").substr(7)));
  EXPECT_TRUE(origin.requests().back().headers.contains("authorization"));
  for (const Request& request : server.requests()) {
    EXPECT_THAT(
        request.headers,
        testing::Each(testing::Key(testing::AnyOf("accept", "host", "range", "user-agent"))));
  }
}

TEST_F(Http, RedirectsEndAndErrorsRepeatNoSecret) {
  MockServer loop([](Request& request) {
    if (request.target.starts_with("/denied"))
      return MockServer::Reply(403, "", "<Code>AccessDenied</Code>hush");
    return MockServer::Reply(302, "Location: /again?hush\r\n");
  });
  for (const auto& [path, message] :
       {std::pair("/s", "more than 5 times"), std::pair("/denied", "403 AccessDenied")}) {
    const absl::Status status =
        Open("http://u:hush@" + loop.Url(path).substr(7) + "?X-Amz-Signature=hush").status();
    EXPECT_THAT(status.ToString(),
                testing::AllOf(HasSubstr(message), testing::Not(HasSubstr("hush"))));
  }
}

}  // namespace
}  // namespace epochal::test
