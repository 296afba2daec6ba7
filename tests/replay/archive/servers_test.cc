// The command line and the library against nginx and SeaweedFS.
#include <filesystem>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/replay/archive/sample.h"
#include "tests/support/generator.h"
#include "tests/support/json.h"
#include "tests/support/needs.h"

namespace epochal::test {
namespace {

using testing::HasSubstr;

class Served : public testing::Test {
 protected:
  void SetUp() override {
    NEEDS_PROGRAM("nginx");
    nginx.emplace();
    WriteFile(nginx->root() + "/s", sample.bytes);
  }

  std::vector<std::string> Segment(const std::string& command, const std::string& url,
                                   std::vector<std::string> more = {}) const {
    more.insert(more.begin(), {"segment", command, url, "--cache", scratch / "cache"});
    return more;
  }

  const Sample sample{{kFar, 100, 0, 2'000'000, 300}};
  const replay::Scratch scratch;
  std::optional<tools::Nginx> nginx;
};

TEST_F(Served, OneFileOfAGigabyteCostsItsOwnSizeAndTheHeader) {
  const std::string megabyte(1'000'000, 'x');
  std::vector<archive::NewFile> files;
  files.reserve(4000);
  for (int i = 0; i < 4000; ++i)
    files.push_back(
        {fmt::format("__base/column{}", i), {std::string_view(megabyte).substr(0, 250'000)}});
  const std::string header = Must(archive::MakeHeader(files, {.codec = archive::Codec::kNone}));
  WriteFile(nginx->root() + "/big", header);
  std::filesystem::resize_file(nginx->root() + "/big", header.size() + 1'000'000'000);
  EXPECT_EQ(Succeed(Segment("cat", nginx->Url("big"), {"__base/column3000"})).size(), 250'000);
  const archive::Traffic traffic = nginx->TakeTraffic();
  EXPECT_LE(traffic.requests, 3);
  EXPECT_LE(traffic.bytes, 250'000 + header.size() + 256 * 1024);
}

TEST_F(Served, FetchReportsWhatTheServerSawAndTheCacheThenStandsAlone) {
  const std::string url = "http://user:hush@" + nginx->Url("s").substr(7) + "?X-Amz-Signature=hush";
  const Json fetched = JsonOf(Segment("fetch", url, {"[b-c]", "e"}));
  const archive::Traffic traffic = nginx->TakeTraffic();
  EXPECT_EQ(fetched, Json({{"files", 3},
                           {"requests", traffic.requests},
                           {"bytes", traffic.bytes},
                           {"size", sample.bytes.size()}}));
  EXPECT_THAT(Refusal(Segment("fetch", url, {"z*"})), HasSubstr("no file that matches"));
  EXPECT_THAT(Refusal(Segment("ls", nginx->Url("none"))), HasSubstr("404"));
  for (const auto& [path, bytes] : ReadTree(scratch / "cache"))
    EXPECT_EQ((path + bytes).find("hush"), std::string::npos);
  nginx->Stop();
  EXPECT_EQ(Succeed(Segment("cat", nginx->Url("s"), {"e"})), sample.contents.at("e"));
  EXPECT_EQ(JsonOf(Segment("ls", url))["files"]["d"]["cached"], false);
  EXPECT_THAT(Refusal(Segment("cat", url, {"d"}), "", 5), HasSubstr("gave up"));
  EXPECT_EQ(JsonOf(Segment("evict", url))["bytes"], 400);
  EXPECT_TRUE(ReadTree(scratch / "cache").empty());
}

TEST_F(Served, AReplacedObjectIsChangedUntilItIsEvicted) {
  Succeed(Segment("ls", nginx->Url("s")));
  const Sample other({kFar, 101});
  WriteFile(nginx->root() + "/s", other.bytes);
  EXPECT_THAT(Refusal(Segment("cat", nginx->Url("s"), {"b"}), "", 5), HasSubstr("has changed"));
  Succeed(Segment("evict", nginx->Url("s")));
  EXPECT_EQ(Succeed(Segment("cat", nginx->Url("s"), {"b"})), other.contents.at("b"));
}

TEST_F(Served, WithoutRangesOnlyASmallObjectOrAWholeDownloadWillDo) {
  EXPECT_THAT(Refusal(Segment("cat", nginx->Url("whole/s"), {"b"}), "", 5),
              testing::AllOf(HasSubstr("ranges unsupported"), HasSubstr("--whole")));
  for (const auto& [name, content] : sample.contents) {
    EXPECT_TRUE(Succeed(Segment("cat", nginx->Url("whole/s"), {name, "--whole"})) == content);
  }
  const Sample small({10, 20});
  WriteFile(nginx->root() + "/small", small.bytes);
  EXPECT_EQ(Succeed(Segment("cat", nginx->Url("whole/small"), {"b"})), small.contents.at("b"));
  WriteFile(nginx->root() + "/empty", "");
  EXPECT_THAT(Refusal(Segment("ls", nginx->Url("empty")), "", 3), HasSubstr("truncated"));
  nginx->Stop();
  Succeed(Segment("ls", nginx->Url("whole/s"), {"--whole"}));
}

TEST_F(Served, TlsIsVerifiedAndNeverLeft) {
  tools::MakeCertificate(scratch / "server");
  const int port = tools::FreePort();
  const tools::Nginx secure(
      fmt::format("listen 127.0.0.1:{0} ssl; ssl_certificate {1}.crt; ssl_certificate_key {1}.key; "
                  "location /down {{ return 302 {2}; }}",
                  port, scratch / "server", nginx->Url("s")));
  WriteFile(secure.root() + "/s", sample.bytes);
  const auto list = [&](const std::string& authority, const std::string& host,
                        const std::string& path) {
    return RunProgram({"env", "AWS_CA_BUNDLE=" + authority, EpochalPath(), "segment", "ls",
                       fmt::format("https://{}:{}/{}", host, port, path), "--cache",
                       scratch / "cache"});
  };
  EXPECT_THAT(list("", "127.0.0.1", "s").err, HasSubstr("certificate"));
  EXPECT_THAT(list(scratch / "server.crt", "localhost", "s").err, HasSubstr("TLS failed"));
  EXPECT_THAT(list(scratch / "server.crt", "127.0.0.1", "down").err,
              HasSubstr("from HTTPS to HTTP"));
  EXPECT_EQ(nginx->TakeTraffic().requests, 0);
  EXPECT_EQ(list(scratch / "server.crt", "127.0.0.1", "s").exit, 0);
}

TEST(S3, ObjectsGoUpAndComeBackOnlyWithTheCredentials) {
  NEEDS_PROGRAM("weed");
  const tools::Seaweed seaweed;
  const replay::Scratch scratch;
  std::map<std::string, std::string> settings = {
      {"AWS_ENDPOINT_URL", seaweed.endpoint()},
      {"AWS_ACCESS_KEY_ID", tools::Seaweed::kKeyId},
      {"AWS_SECRET_ACCESS_KEY", tools::Seaweed::kSecret}};
  const auto run = [&](const std::vector<std::string>& arguments) {
    std::vector<std::string> command = {"env", "-i", "HOME=" + scratch.path()};
    for (const auto& [name, value] : settings) command.push_back(fmt::format("{}={}", name, value));
    command.push_back(EpochalPath());
    command.insert(command.end(), arguments.begin(), arguments.end());
    return RunProgram(command);
  };
  const std::string url = "s3://deep/2026-01-01T00:00:00.000Z/é +/druid.segment";
  const Sample sample({6'000'000, 100, 6'000'000});
  Must(archive::WriteSegmentFile(
      url, sample.files,
      {.part_bytes = 5 << 20, .source = {.setting = [&](auto& name) { return settings[name]; }}}));
  for (const auto& [name, content] : sample.contents)
    EXPECT_TRUE(run({"segment", "cat", url, name}).out == content);
  EXPECT_TRUE(std::filesystem::exists(scratch / ".cache/epochal"));

  const std::string store = Fill(scratch / "store", AcceptedOperations(1, 100));
  EXPECT_EQ(run({"export", store, "-o", "s3://deep/b"}).err, "");
  EXPECT_EQ(run({"restore", "s3://deep/b", scratch / "restored"}).err, "");
  EXPECT_EQ(DumpOf(scratch / "restored"), DumpOf(store));
  EXPECT_EQ(run({"verify", "s3://deep/none"}).exit, 2);

  settings["AWS_SECRET_ACCESS_KEY"] = "hush";
  EXPECT_THAT(run({"verify", "s3://deep/b"}).err,
              testing::AllOf(HasSubstr("403"), testing::Not(HasSubstr("hush"))));
  settings = {{"AWS_ENDPOINT_URL", seaweed.endpoint()}};
  EXPECT_THAT(run({"export", store, "-o", "s3://deep/b"}).err,
              HasSubstr("check AWS_ACCESS_KEY_ID"));
}

}  // namespace
}  // namespace epochal::test
