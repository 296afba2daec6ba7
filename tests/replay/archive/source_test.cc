// Naming a source or a destination wrongly, and servers that do less than usual.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/errors.h"
#include "journal/http/url.h"
#include "replay/directory/scratch.h"
#include "tests/replay/archive/sample.h"
#include "tests/support/mock_server.h"

namespace epochal::test {
namespace {

using archive::Fault;
using archive::RangeReader;
using archive::SegmentFile;
using testing::HasSubstr;

class Sources : public testing::Test {
 protected:
  absl::StatusOr<std::unique_ptr<SegmentFile>> Open(const MockServer& server,
                                                    const archive::FetchOptions& fetch = {}) {
    return SegmentFile::Open(Must(RangeReader::Open(server.Url("/s"), options)), scratch.path(),
                             "s", fetch);
  }

  std::map<std::string, std::string> settings;
  const archive::SourceOptions options{
      .attempts = 1, .setting = [this](const std::string& name) { return settings[name]; }};
  const replay::Scratch scratch;
};

// Opening one sends nothing.
TEST_F(Sources, AMalformedUrlOrSettingIsNamed) {
  const auto complaint = [this](const std::string& url) {
    return std::string(MessageOf(RangeReader::Open(url, options).status()));
  };
  EXPECT_THAT(complaint("ftp://127.0.0.1/s"), HasSubstr("none of file, http"));
  EXPECT_THAT(complaint("http://127.0.0.1:x/s"), HasSubstr("malformed"));
  EXPECT_THAT(complaint("s3://bucket"), HasSubstr("s3://BUCKET/KEY"));
  EXPECT_EQ(Must(RangeReader::Open("s3://bucket/a b", options))->identity(),
            "https://bucket.s3.us-east-1.amazonaws.com/a%20b");
  EXPECT_EQ(Must(RangeReader::Open("s3://my.bucket/s", options))->identity(),
            "https://s3.us-east-1.amazonaws.com/my.bucket/s");
  settings["AWS_ENDPOINT_URL"] = "127.0.0.1:1";
  EXPECT_THAT(complaint("s3://bucket/s"), HasSubstr("AWS_ENDPOINT_URL must be"));
  settings["AWS_ACCESS_KEY_ID"] = "id";
  EXPECT_THAT(complaint("s3://bucket/s"), HasSubstr("set both"));
}

TEST_F(Sources, ABucketInAnotherRegionSaysWhich) {
  const MockServer server([](auto& /*request*/) {
    return MockServer::Reply(301, "x-amz-bucket-region: eu-west-1\r\n");
  });
  EXPECT_THAT(std::string(MessageOf(Open(server).status())),
              HasSubstr("set AWS_REGION to eu-west-1"));
}

TEST_F(Sources, ASmallObjectNeedsNeitherRangesNorALength) {
  const Sample sample({10, 20});
  const MockServer server(
      [&sample](auto& /*request*/) { return "HTTP/1.1 200 OK\r\n\r\n" + sample.bytes; });
  for (const bool revalidate : {false, true}) {
    const auto file = Must(Open(server, {.revalidate = revalidate}));
    EXPECT_EQ(file->size(), sample.bytes.size());
    EXPECT_EQ(Must(file->Map("b")).bytes, sample.contents.at("b"));
    EXPECT_EQ(ErrorOf(file->Evict(1)), Error::kNotFound);
  }
}

TEST_F(Sources, ALargeOneIsDownloadedWholeOnlyWithItsLength) {
  const Sample sample({kFar});
  const MockServer server(
      [&sample](auto& /*request*/) { return "HTTP/1.1 200 OK\r\n\r\n" + sample.bytes; });
  EXPECT_EQ(archive::FaultOf(Open(server).status()), Fault::kNoRanges);
  EXPECT_EQ(archive::FaultOf(Open(server, {.allow_whole = true}).status()), Fault::kProtocol);
}

TEST_F(Sources, ALocalFileCanBeReadWhole) {
  WriteFile(scratch / "file", "bytes");
  std::string read;
  Must(Must(RangeReader::Open(scratch / "file"))
           ->ReadWhole(
               [&read](const archive::Version& version) { read = std::to_string(version.size); },
               [&read](std::string_view bytes) {
                 read += bytes;
                 return absl::OkStatus();
               }));
  EXPECT_EQ(read, "5bytes");
}

TEST_F(Sources, AnUploadThatIsNotTakenFails) {
  const Sample sample({10});
  const MockServer server([](auto& /*request*/) { return MockServer::Reply(412); });
  EXPECT_EQ(
      ErrorOf(
          archive::WriteSegmentFile(server.Url("/s"), sample.files, {.source = options}).status()),
      Error::kIo);
  EXPECT_EQ(ErrorOf(archive::WriteSegmentFile(scratch.path(), sample.files).status()),
            Error::kInvalid);
}

TEST(Urls, OnlyTheWholeNameOfThisMachineBypassesAProxy) {
  for (const char* url : {"http://localhost", "http://127.0.0.1:80", "https://[::1]/a"})
    EXPECT_TRUE(http::IsLoopback(url)) << url;
  for (const char* url : {"http://localhost.example", "http://127.0.0.10/"})
    EXPECT_FALSE(http::IsLoopback(url)) << url;
}

}  // namespace
}  // namespace epochal::test
