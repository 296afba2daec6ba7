// `epochal get`.
#include <gmock/gmock.h>

#include "epochal/records.h"
#include "replay/directory/layout.h"
#include "replay/directory/scratch.h"
#include "tests/tools/protocol/peer.h"

namespace epochal::test {
namespace {

using testing::HasSubstr;

class Get : public testing::Test {
 protected:
  const replay::Scratch scratch_;
  const std::string store_ = Fill(scratch_ / "store", kSampleStore);
};

TEST_F(Get, AStoreAnImageABundleAndAWriterGiveTheSameAnswers) {
  Succeed({"checkpoint", store_});
  Succeed({"export", store_, "-o", scratch_ / "b.bundle"});
  CopyTree(store_, scratch_ / "served");
  const auto server = StartServer(scratch_ / "served");
  for (const std::string& path :
       {store_, replay::ImagePath(store_, 6), scratch_ / "b.bundle", scratch_ / "served"}) {
    SCOPED_TRACE(path);
    EXPECT_EQ(JsonOf({"get", path, "--table", "t", "--key", "a", "none", "--key-hex", "ff00"}, 1),
              R"({"index":6,"locations":[
      {"key":"a","partitions":{"0":{"segment":"s0","doc":1,"value":120,"deleted":false},
                               "3":{"segment":"u","doc":0,"value":5,"deleted":false}}},
      {"key":"none","partitions":{}},
      {"keyHex":"ff00","partitions":{"0":{"segment":"s0","doc":3,"value":2,"deleted":false}}}]})"_json);
    EXPECT_EQ(
        Succeed({"get", "--table", "t", "--key", "7", "--partition", "0", "--key", "a", path}),
        "key  partition  segment  doc  value\n"
        "\"7\"          0  s0         2  1      deleted\n"
        "\"a\"          0  s0         1  120\n"
        "at index 6\n");
    EXPECT_EQ(Epochal({"get", path, "--table", "t", "--partition", "3", "--key", "7"}).exit, 1);
    EXPECT_EQ(JsonOf({"get", path, "--mv", "v", "--partition", "p1"})["usability"]["usable"], true);
    EXPECT_EQ(
        JsonOf({"get", path, "--mv", "v", "--partition", "p2"}, 1)["usability"]["obstacle"]["kind"],
        "dirty");
    EXPECT_THAT(Refusal({"get", path, "--table", "tt", "--key", "a"}), HasSubstr("no table"));
    EXPECT_EQ(Epochal({"get", path, "--table", "t", "--partition", "1", "--key", "a"}).exit, 1);
    EXPECT_EQ(JsonOf({"get", path, "--mv", "v", "--partition", "p3"}, 1)["usability"]["summary"],
              R"("v" has no partition "p3")");
    EXPECT_THAT(Refusal({"get", path, "--mv", "w", "--partition", "p1"}), HasSubstr("no view"));
  }
}

TEST_F(Get, AnyTextIsAKeyAndCompositeOnesAreTheImporters) {
  const std::string rows =
      Succeed({"import", "rows", "-", "--table", "c", "--key", "region,id", "--value", "time"},
              "region,id,time\n\"e\"\"u\",1001,5\n");
  Succeed({"apply", store_}, rows);
  const std::string composite = CompositeKey({"e\"u", "1001"});
  Succeed({"get", store_, "--table", "c", "--key", composite});
  Succeed({"get", store_, "--table", "c", "--key=" + composite});
  for (const std::string key : {"", "{}", "%%", "++", "-5", "a,b", "[x]", "\x1b[31m"}) {
    const Json answer = JsonOf({"get", store_, "--table", "t", "--key", key}, 1);
    EXPECT_EQ(answer["locations"], Json::array({{{"key", key}, {"partitions", Json::object()}}}));
  }
  EXPECT_THAT(Epochal({"get", store_, "--table", "t", "--key", "\x1b[31m"}).out,
              HasSubstr("\\u001b"));
}

TEST_F(Get, WrongUsageIsExitTwo) {
  for (std::vector<std::string> words :
       std::vector<std::vector<std::string>>{{},
                                             {"--table", "t"},
                                             {"--mv", "v"},
                                             {"--mv", "v", "--partition", "p1", "--key", "a"},
                                             {"--mv", "v", "--partition", "p1", "--table", "t"},
                                             {"--mv", "v", "--partition", "\xff"},
                                             {"--table", "t", "--partition", "p1", "--key", "a"},
                                             {"--table", "t", "--key-hex", "f"}}) {
    words.insert(words.begin(), {"get", store_});
    EXPECT_NE(Refusal(words), "");
  }
}

}  // namespace
}  // namespace epochal::test
