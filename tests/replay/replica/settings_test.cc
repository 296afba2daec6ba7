// What a replica's directory records. None of this needs an etcd.
#include "replay/replica/settings.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/errors.h"
#include "replay/directory/scratch.h"
#include "tests/support/basics.h"
#include "tests/support/command_line.h"

namespace epochal::test {
namespace {

using testing::HasSubstr;

TEST(EtcdSettings, HoldNoSecret) {
  const replay::Scratch scratch;
  for (const std::vector<std::string>& more : std::vector<std::vector<std::string>>{
           {"--etcd", "http://u:hush@127.0.0.1:1"},
           {"--etcd", "http://127.0.0.1:1", "--user", "u:hush"},
           {"--etcd", "http://127.0.0.1:1", "--archive", "http://127.0.0.1:1/b?hush"}}) {
    std::vector<std::string> command = {"init", scratch / "a", "--prefix", "p"};
    command.insert(command.end(), more.begin(), more.end());
    EXPECT_THAT(Refusal(command),
                testing::AllOf(HasSubstr("is recorded"), testing::Not(HasSubstr("hush"))));
  }
}

TEST(EtcdSettings, AnEditedFileIsReadOrItsFaultIsNamed) {
  const replay::Scratch scratch;
  const auto read = [&scratch](const std::string& text) {
    WriteFile(scratch / "etcd", text);
    return etcd::ReadSettings({}, scratch / "etcd");
  };
  const std::string good =
      "\xef\xbb\xbf# edited\r\nendpoints\thttp://127.0.0.1:1/, http://127.0.0.1:2\r\nprefix p\r\n";
  const etcd::Settings settings =
      Must(read(good + "archive s3://bucket/folder/")).value_or(etcd::Recorded()).settings;
  EXPECT_EQ(settings.endpoints, (Names{"http://127.0.0.1:1", "http://127.0.0.1:2"}));
  EXPECT_EQ(settings.archive, "s3://bucket/folder");
  for (const auto& [text, complaint] : std::vector<std::pair<std::string, std::string>>{
           {"prefix p", "at least one endpoint"},
           {good + "prefix a@b", "cannot hold an @"},
           {good + "cert client.pem", "go together"},
           {good + "user a\x1b", "text on one line"},
           {good + "archive s3:///folder", "s3://BUCKET/KEY"},
           {good + "prefxi p", "unknown setting \"prefxi\""},
           {Encoded(good, "UTF-16LE"), "saved as UTF-8"}}) {
    EXPECT_THAT(std::string(MessageOf(read(text).status())),
                testing::AllOf(HasSubstr(scratch / "etcd"), HasSubstr(complaint)));
  }
}

TEST(EtcdSettings, ADirectoryWithoutThemIsNoReplica) {
  const replay::Scratch scratch;
  EXPECT_THAT(Refusal({"follow", scratch.path()}), HasSubstr("is no replica"));
}

}  // namespace
}  // namespace epochal::test
