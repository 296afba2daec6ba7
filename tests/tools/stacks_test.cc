// What the commands show of views on views, atomic commits and attributes.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "replay/directory/scratch.h"
#include "tests/support/json.h"

namespace epochal::test {
namespace {

using testing::HasSubstr;

std::string CleanView(const std::string& name, const std::string& base) {
  const Json sources = {{"p", {{base, {"p"}}}}};
  const Json clean = {{"p", {{"refreshEpoch", 1}, {"latestEpoch", 1}}}};
  return Json{{"op", "atomic"},
              {"operations",
               {{{"op", "createMv"}, {"mv", name}, {"baseTables", {base}}},
                {{"op", "syncPartitions"}, {"mv", name}, {"partitions", sources}},
                {{"op", "alterPartitionStates"},
                 {"mv", name},
                 {"partitionStates", clean},
                 {"merge", true}}}}}
      .dump();
}

class StackedViews : public testing::Test {
 protected:
  StackedViews() {
    for (const std::string& each : {store, twin}) {
      Fill(each,
           {CleanView("low", "sales"), CleanView("middle", "low"), CleanView("top", "middle")});
    }
    Fill(store, {R"({"op":"baseChange","table":"sales","kind":"truncate","partitions":["p"]})"});
  }

  const replay::Scratch scratch;
  const std::string store = scratch / "store";
  const std::string twin = scratch / "twin";
};

TEST_F(StackedViews, EveryOutputForPeopleGivesTheChain) {
  const std::string chain =
      R"("p" of "top" reads "p" of "middle", which reads "p" of "low", which is dirty)";
  EXPECT_THAT(Succeed({"info", store}), HasSubstr(chain));
  EXPECT_THAT(Succeed({"dump", store, "--mv", "top"}), HasSubstr(chain));
  EXPECT_THAT(Epochal({"diff", store, twin}).out, HasSubstr("only in A, " + chain));
  Succeed({"report", store, "-o", scratch / "page.html"});
  EXPECT_THAT(ReadFile(scratch / "page.html"), HasSubstr("low&quot;, which is dirty"));
  EXPECT_THAT(Succeed({"explain", store, "--mv", "top", "--partition", "p"}),
              HasSubstr("\"p\" of \"middle\" reads \"p\" of \"low\"\n  \"p\" of \"low\" is dirty"));
}

TEST_F(StackedViews, SoDoThoseForPrograms) {
  EXPECT_EQ(JsonOf({"explain", store, "--mv", "middle", "--partition", "p"})["now"]["obstacle"],
            Json::parse(R"~({"kind":"dirty","reason":"truncate of sales (p)","chain":
                            [{"mv":"middle","partition":"p"},{"mv":"low","partition":"p"}]})~"));
  EXPECT_THAT(Succeed({"info", store, "--prometheus"}),
              HasSubstr("epochal_mv_unusable_partitions{mv=\"top\"} 1\n"));
}

TEST_F(StackedViews, OneViewOfABundleIsJudgedByThoseBeneathIt) {
  for (const std::string& each : {store, twin}) {
    Succeed({"export", each, "-o", each + ".bundle"});
    const Json dump = JsonOf({"dump", each + ".bundle", "--mv", "top"});
    EXPECT_EQ(dump["mvs"].size(), 1U);
    EXPECT_EQ(dump["mvs"]["top"]["partitions"]["p"]["usable"], each == twin);
  }
}

TEST_F(StackedViews, APartitionsHistoryFollowsItsViewThroughRenamesAndSwaps) {
  Fill(store, {R"({"op":"renameMv","mv":"low","to":"first"})", CleanView("second", "sales"),
               R"({"op":"swapMvs","mv":"second","with":"first"})"});
  const Json why = JsonOf({"explain", store, "--mv", "second", "--partition", "p"});
  std::string steps;
  for (const Json& step : why["history"]) steps += step["index"].dump() + step["op"].dump();
  EXPECT_EQ(steps, R"(1"syncPartitions"1"alterPartitionStates"4"baseChange"5"renameMv"7"swapMvs")");
}

TEST_F(StackedViews, TheFiltersOfLogLookInsideAnAtomic) {
  const Json lines = ParseLines(Succeed({"log", store, "--mv", "middle", "--json"}));
  ASSERT_EQ(lines.size(), 1U);
  EXPECT_EQ(lines[0]["operations"].size(), 3U);
  const std::string text = Succeed({"log", store, "--op", "createMv", "--mv", "top"});
  EXPECT_THAT(text, HasSubstr("createMv"));
  EXPECT_THAT(text, testing::Not(HasSubstr("syncPartitions")));
}

TEST(HostAttributes, AreShownAsTextAndCompared) {
  const replay::Scratch scratch;
  const auto fill = [&](const std::string& name, const std::string& path) {
    return Fill(
        scratch / name,
        {R"({"op":"createTable","table":"t"})",
         R"({"op":"addSegment","table":"t","segment":"s","records":[],"attributes":{"path":")" +
             path + "\"}}"});
  };
  const std::string a = fill("a", R"(<img>\u001b)");
  const std::string b = fill("b", "other");
  for (const char* command : {"dump", "log"}) {
    EXPECT_THAT(Succeed({command, a}), HasSubstr(R"("<img>\u001b")")) << command;
  }
  Succeed({"report", a, "-o", scratch / "page.html"});
  EXPECT_THAT(ReadFile(scratch / "page.html"), HasSubstr("&lt;img&gt;"));

  // Replicas keep their files in different places.
  Succeed({"diff", a, b});
  EXPECT_THAT(Epochal({"diff", a, b, "--placement"}).out, HasSubstr(R"(and "other" in B)"));
  Fill(b, {R"({"op":"setAttributes","table":"t","set":{"upload":"7"}})"});
  EXPECT_THAT(Epochal({"diff", a, b}).out,
              HasSubstr(R"(attribute "upload" is absent in A and "7" in B)"));
}

TEST(AnOlderLevel, IsPointedOutUntilTheUpgrade) {
  const replay::Scratch scratch;
  const std::string store = scratch / "store";
  const std::string advice = "run `epochal upgrade`";
  Succeed({"init", store, "--level", "3"});
  EXPECT_THAT(Succeed({"info", store}), HasSubstr(advice));
  EXPECT_THAT(Epochal({"apply", store}).err, HasSubstr(advice));
  EXPECT_EQ(Epochal({"upgrade", store}).err, "");
  EXPECT_THAT(Succeed({"info", store}), testing::Not(HasSubstr(advice)));
  EXPECT_EQ(Epochal({"apply", store}).err, "");
}

}  // namespace
}  // namespace epochal::test
