// The tool's exit codes and messages name what really went wrong.
#include <filesystem>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "epochal/store.h"
#include "replay/directory/layout.h"
#include "replay/directory/scratch.h"
#include "tests/support/json.h"

namespace epochal::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class TruthfulErrors : public testing::Test {
 protected:
  // An image at index 2, and one operation after it. Below level 4, a writer maps the image.
  TruthfulErrors() {
    const auto store = Must(Store::Create(store_, {.level = 3}));
    Must(store->Commit(CreateTable{"t"}));
    Must(store->Commit(AddSegment{"t", 0, "s", {{"a key that is easy to find", 1}}}));
    Must(store->Checkpoint());
    Must(store->Commit(CreateMv{"v"}));
  }

  static Ran Limited(const std::vector<std::string>& limits,
                     const std::vector<std::string>& arguments, const std::string& input = "") {
    std::vector<std::string> command = {"prlimit"};
    command.insert(command.end(), limits.begin(), limits.end());
    command.push_back(EpochalPath());
    command.insert(command.end(), arguments.begin(), arguments.end());
    return RunProgram(command, input);
  }

  void ExpectNoDamageUnder(const std::vector<std::string>& limits, int& failures) const {
    for (const char* command : {"dump", "verify", "repair", "checkpoint"}) {
      const Ran ran = Limited(limits, {command, store_});
      if (ran.err.find("loading shared libraries") != std::string::npos) return;  // It never ran.
      SCOPED_TRACE(limits[0] + " " + command + ": " + ran.out + ran.err);
      EXPECT_THAT(ran.exit, testing::AnyOf(0, 5));
      EXPECT_THAT(ran.out + ran.err, Not(testing::ContainsRegex("damaged|save +nothing|lost")));
      failures += ran.exit == 5 ? 1 : 0;
    }
  }

  const replay::Scratch scratch_;
  const std::string store_ = scratch_ / "meta";
};

TEST_F(TruthfulErrors, ALackOfThreadsOrDescriptorsIsNoDamage) {
  if (kSanitized) GTEST_SKIP() << "a sanitizer needs what is limited here";
  int failures = 0;
  // A thread's stack is as large as this limit, and so does not fit.
  ExpectNoDamageUnder({"--stack=4000000000", "--as=2000000000"}, failures);
  EXPECT_EQ(failures, 4);
  for (int files = 4; files < 20; ++files)
    ExpectNoDamageUnder({"--nofile=" + std::to_string(files)}, failures);
  EXPECT_GT(failures, 8);
  Succeed({"verify", store_});
}

TEST_F(TruthfulErrors, JsonGivesTheReason) {
  const std::string large =
      R"({"op":"invalidateMv","mv":"v","reason":")" + std::string(60'000, 'r') + "\"}";
  const Ran ran = Limited({"--fsize=32768"}, {"apply", store_, "--json"}, large);
  EXPECT_EQ(ran.exit, 5);
  EXPECT_EQ(Json::parse(ran.out)["error"], "io");
  EXPECT_EQ(Json::parse(ran.out)["reason"], "fileSizeLimit");
  EXPECT_FALSE(Json::parse(Epochal({"apply", store_, "--json"}, "{}").out).contains("reason"));
}

TEST_F(TruthfulErrors, ApplyFailsIfItsCheckpointsDo) {
  const auto writer = StartWriter(store_);
  writer->Write("{\"op\":\"createMv\",\"mv\":\"w\"}\n");
  ASSERT_TRUE(writer->ReadLine());
  const std::string image = replay::ImagePath(store_, 2);
  Must(Must(journal::File::Open({}, image, journal::File::Mode::kWrite))
           .Write(ReadFile(image).find("easy"), "E"));
  // More than it takes for a checkpoint to be due.
  const std::string line =
      R"({"op":"invalidateMv","mv":"v","reason":")" + std::string(60'000, 'r') + "\"}\n";
  for (int i = 0; i < 1300; ++i) {
    writer->Write(line);
    ASSERT_THAT(writer->ReadLine().value_or(""), HasSubstr(R"("ok":true)"));
  }
  writer->CloseInput();
  EXPECT_EQ(writer->Wait(), 3);
}

TEST_F(TruthfulErrors, RepairSavesOnlyWhatIsNamedIfAFileCannotBeRead) {
  const std::string segment = journal::LogPath(store_, 3);
  std::filesystem::remove(segment);
  std::filesystem::create_symlink(segment, segment);  // Not even root can open that.
  const Ran ran = Epochal({"repair", store_, "--to", scratch_ / "new"});
  EXPECT_EQ(ran.exit, 5);
  EXPECT_THAT(ran.out, AllOf(HasSubstr("unreadable"), Not(HasSubstr("lost"))));
  EXPECT_THAT(ran.err, HasSubstr("--at"));
  EXPECT_FALSE(std::filesystem::exists(scratch_ / "new"));
  EXPECT_EQ(JsonOf({"repair", store_, "--to", scratch_ / "new", "--at", "2"})["saved"], 2);
}

TEST_F(TruthfulErrors, TextIsNoDamagedImage) {
  const std::string file = scratch_ / "file";
  for (const std::string& text : {std::string("id,name\n1,a\n"), std::string("[1]"), std::string(),
                                  Encoded("notes\r\n", "UTF-16"), std::string("{not json")}) {
    WriteFile(file, text);
    EXPECT_THAT(Refusal({"diff", store_, file}), HasSubstr(file));
    EXPECT_THAT(Refusal({"dump", file}), HasSubstr("not a store, an image or a bundle"));
    EXPECT_THAT(Refusal({"verify", file}), HasSubstr("not a store, an image or a bundle"));
  }
  WriteFile(file, ReadFile(replay::ImagePath(store_, 2)).substr(0, 5000));
  EXPECT_EQ(Epochal({"diff", store_, file}).exit, 3);
}

TEST_F(TruthfulErrors, AUsageErrorNamesTheFirstWordThatIsWrong) {
  EXPECT_THAT(Refusal({"dump", store_, "--key", "a"}),
              HasSubstr(R"x(no option "--key" (did you mean "--keys"?))x"));
  EXPECT_THAT(Refusal({"dump", store_, "a", "b"}), HasSubstr(R"("a" is one argument too many)"));
  EXPECT_THAT(Refusal({"dump", store_, "https://me:secret@host/b"}), Not(HasSubstr("secret")));
}

TEST_F(TruthfulErrors, AnImportThatFailsOnAFilePrintsNoOperation) {
  std::string rows = "k,v\n";
  for (int i = 0; i < 50'000; ++i) rows += "key,1\n";
  WriteFile(scratch_ / "rows.csv", rows + "key,1.5\n");
  const std::vector<std::string> command = {
      "import", "rows", scratch_ / "rows.csv", "--table", "t", "--key", "k", "--value", "v",
      "--type", "long"};
  EXPECT_THAT(Refusal(command), HasSubstr("rows.csv:50002"));
}

// A volume of its own is mounted, where only this script sees it.
TEST_F(TruthfulErrors, ATrimIsTheWayOutOfAFullVolume) {
  if (RunProgram({"unshare", "-rm", "mount", "-t", "tmpfs", "none", scratch_.path()}).exit != 0)
    GTEST_SKIP() << "needs a mount namespace";
  const Ran ran = RunProgram({"unshare", "-rm", "sh", "-ec", R"(
    mount -t tmpfs -o size=8m none "$1"
    cd "$1"
    for view in a b c d e f g h; do
      echo "{\"op\":\"createMv\",\"mv\":\"$view\"}" | "$0" apply meta --create >/dev/null
      "$0" checkpoint meta >/dev/null
    done
    echo '{"op":"dropMv","mv":"a"}' | "$0" apply meta >/dev/null
    head -c 8M /dev/zero >filler 2>/dev/null || true
    "$0" checkpoint meta --trim --json
    "$0" verify meta >/dev/null)",
                              EpochalPath(), scratch_.path()});
  ASSERT_EQ(ran.exit, 0) << ran.err;
  EXPECT_EQ(Json::parse(ran.out)["earliestIndex"], 8);
}

}  // namespace
}  // namespace epochal::test
