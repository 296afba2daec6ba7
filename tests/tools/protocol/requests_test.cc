// The protocol's requests, through `epochal apply`: on its own store, and through a writer's
// socket.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "replay/directory/scratch.h"
#include "tests/support/generator.h"
#include "tests/tools/protocol/peer.h"

namespace epochal::test {
namespace {

using testing::HasSubstr;

class Requests : public testing::TestWithParam<bool> {
 protected:
  Requests() {
    if (GetParam()) server_ = StartServer(store_);
  }

  Json Answers(const std::vector<std::string>& lines) const {
    return ParseLines(Epochal({"apply", store_, "--json", "--keep-going"}, JoinLines(lines)).out);
  }
  Json Answer(const std::string& line) const { return Answers({line}).at(0); }

  const replay::Scratch scratch_;
  const std::string store_ = Fill(scratch_ / "store", kSampleStore);
  std::unique_ptr<tools::Process> server_;
};

TEST_P(Requests, ReadsAnswerInTheDumpsForm) {
  const Json dump = JsonOf({"dump", store_});
  EXPECT_EQ(Answer(R"({"read":"index"})"), R"({"line":1,"ok":true,"index":6})"_json);
  EXPECT_EQ(Answer(R"({"read":"views"})")["views"], Json({"v"}));
  EXPECT_EQ(Answer(R"({"read":"tables"})")["tables"], Json({"t"}));
  EXPECT_EQ(Answer(R"({"read":"stateHash"})")["stateHash"], dump["stateHash"]);
  EXPECT_EQ(Answer(R"({"table":"t","read":"table"})")["table"], dump["tables"]["t"]);

  Json partition = dump["tables"]["t"]["partitions"]["0"];
  partition["resumeOffset"] = 4;
  EXPECT_EQ(Answer(R"({"read":"partition","table":"t"})")["partition"], partition);

  Json view = dump["mvs"]["v"];
  EXPECT_EQ(Answer(R"({"read":"view","mv":"v","partitions":null})")["view"], view);
  view["partitions"].erase("p1");
  EXPECT_EQ(Answer(R"({"read":"view","mv":"v","partitions":["p2","p2"]})")["view"], view);
  view["partitions"].erase("p2");
  EXPECT_EQ(Answer(R"({"read":"view","mv":"v","partitions":[]})")["view"], view);
}

TEST_P(Requests, KeysAreGivenAsInRecordsAndDocsAsRanges) {
  EXPECT_EQ(
      Answer(R"({"read":"keys","table":"t","keys":["a","none",7,{"keyHex":"FF00"},""]})")["keys"],
      R"([{"segment":"s0","doc":1,"value":120,"deleted":false},null,
                {"segment":"s0","doc":2,"value":1,"deleted":true},
                {"segment":"s0","doc":3,"value":2,"deleted":false},null])"_json);
  EXPECT_EQ(Answer(R"({"read":"keys","table":"t","partition":3,"keys":["a"]})")["keys"][0]["value"],
            5);
  EXPECT_EQ(Answer(R"({"read":"docs","table":"t","segment":"s0"})")["docs"],
            JsonOf({"bitmap", store_, "--table", "t", "--segment", "s0"})["validDocs"]);
  EXPECT_EQ(Answer(R"({"read":"docs","table":"t","segment":"s0","queryable":true})")["docs"],
            R"({"count":2,"ranges":[[1,1],[3,3]]})"_json);
}

TEST_P(Requests, AReadSeesTheCommitsBeforeItAndNoneAfter) {
  std::vector<std::string> lines;
  for (int value = 200; value < 260; ++value) {
    lines.push_back(fmt::format(
        R"({{"op":"addRecords","table":"t","segment":"s0","records":[{{"key":"a","value":{}}}]}})",
        value));
    lines.emplace_back(R"({"read":"keys","table":"t","keys":["a"]})");
  }
  const Json answers = Answers(lines);
  ASSERT_EQ(answers.size(), lines.size());
  for (size_t i = 1; i < lines.size(); i += 2) {
    EXPECT_EQ(answers[i]["line"], i + 1);
    EXPECT_EQ(answers[i]["index"], answers[i - 1]["index"]);
    EXPECT_EQ(answers[i]["keys"][0]["value"], 200 + i / 2);
  }
}

TEST_P(Requests, OutcomesAndChangesComeOnRequestAndAreNotJournaled) {
  const Json answers = Answers(
      {R"({"op":"addRecords","table":"t","segment":"s0","outcomes":true,)"
       R"("records":[{"key":"a","value":1},{"key":"a","value":130},{"key":"n","value":1}]})",
       R"({"op":"atomic","outcomes":true,"changes":true,"operations":[{"op":"createMv","mv":"w"},)"
       R"({"op":"replaceSegment","table":"t","partition":3,"segment":"u","records":[{"key":"a","value":5}]}]})",
       R"({"op":"addSegment","table":"t","segment":"x","outcomes":true,"records":[]})",
       R"({"op":"addSegment","table":"t","segment":"y","outcomes":false,"records":[{"key":"a","value":1}]})"});
  EXPECT_EQ(answers[0]["records"], R"([{"won":false,"doc":4,"displaced":null},
      {"won":true,"doc":5,"displaced":{"segment":"s0","doc":1,"value":120,"deleted":false}},
      {"won":true,"doc":6,"displaced":null}])"_json);
  EXPECT_FALSE(answers[0].contains("changes"));
  const Json& results = answers[1]["results"];
  EXPECT_FALSE(results[0].contains("records"));
  EXPECT_EQ(results[1]["records"][0]["displaced"]["outgoing"], true);
  EXPECT_EQ(results[1]["changes"][0]["removed"], R"({"count":1,"ranges":[[0,0]]})"_json);
  EXPECT_EQ(results[1]["changes"][1]["added"], R"({"count":1,"ranges":[[0,0]]})"_json);
  EXPECT_EQ(answers[2]["records"], Json::array());
  EXPECT_FALSE(answers[3].contains("records"));
  EXPECT_THAT(Succeed({"log", store_, "--json"}), testing::Not(HasSubstr("outcomes")));
}

TEST_P(Requests, IfIndexHoldsForItsOwnLine) {
  const Json answers = Answers(
      {R"({"op":"createMv","mv":"a","ifIndex":6})", R"({"op":"createMv","mv":"b","ifIndex":6})",
       R"({"op":"createMv","mv":"c"})", R"({"ifIndex":8,"op":"createMv","mv":"d"})",
       R"({"op":"createMv","mv":"","ifIndex":0})", R"({"op":"createMv","mv":"d","ifIndex":9})"});
  Json outcomes;
  for (const Json& answer : answers)
    outcomes.push_back(answer.value("error", answer.value("index", Json())));
  EXPECT_EQ(outcomes, R"([7,"stale",8,9,"invalid","exists"])"_json);
}

TEST_P(Requests, IfIndexOnTheCommandLineHoldsForTheFirstCommit) {
  const std::string lines =
      JoinLines({"{}", R"({"op":"createMv","mv":"a"})", R"({"op":"createMv","mv":"b"})"});
  const Ran stale = Epochal({"apply", store_, "--keep-going", "--if-index", "5"}, lines);
  EXPECT_EQ(stale.exit, 2);
  EXPECT_EQ(stale.out, "applied 0 operations and refused 1; the last acknowledged index is 6\n");
  EXPECT_THAT(stale.err, HasSubstr("stdin:1: the store is at index 6, not 5"));
  EXPECT_EQ(Epochal({"apply", store_, "--keep-going", "--if-index", "6"}, lines).out,
            "applied 2 operations and refused 1; the last acknowledged index is 8\n");
}

TEST_P(Requests, ABadRequestSaysWhatIsWrong) {
  const std::vector<std::array<std::string, 3>> cases = {
      {R"({"read":"key"})", "invalid", R"(the nearest is "keys")"},
      {R"({"do":"chekpoint"})", "invalid", R"(the nearest is "checkpoint")"},
      {R"({"do":"hello"})", "invalid", "only be the first"},
      {R"({"take":"snapshot"})", "invalid", "nothing to take"},
      {R"({"read":7})", "invalid", "read: expected a string"},
      {R"({"read":"view"})", "invalid", "read view: mv: must be given"},
      {R"({"read":"view","mv":""})", "invalid", "cannot be empty"},
      {R"({"read":"view","mv":"v","mv":"v"})", "invalid", "given twice"},
      {R"({"read":"view","mv":"v","partition":["p1"]})", "invalid",
       R"(the nearest is "partitions")"},
      {R"({"read":"index","op":"createMv"})", "invalid", R"(unknown member "op")"},
      {R"({"op":"dropMv","mv":"v","read":"index"})", "invalid", R"(unknown member "read")"},
      {R"({"op":"dropMv","mv":"v","ifindex":1})", "invalid", R"(the nearest is "ifIndex")"},
      {R"({"op":"dropMv","mv":"v","outcomes":1})", "invalid", "outcomes: expected true or false"},
      {R"({"op":"atomic","operations":[{"op":"dropMv","mv":"v","ifIndex":6}]})", "invalid",
       "unknown member"},
      {R"({"read":"index"} x)", "invalid", "more follows the object"},
      {R"({"read":"keys","table":"t","keys":["a",1.5]})", "invalid",
       "keys: element 1: expected a string"},
      {R"({"read":"keys","table":"t","keys":[{"keyHex":"f"}]})", "invalid", "hex digits"},
      {R"({"read":"keys","table":"t","partition":2147483648,"keys":[]})", "limit", "at most"},
      {R"({"read":"keys","table":"t","keys":[")" + std::string(65'537, 'k') + R"("]})", "limit",
       "65537 bytes"},
      {R"({"read":"view","mv":"w"})", "notFound", "no view"},
      {R"({"read":"view","mv":"v","partitions":["p3"]})", "notFound", "no partition"},
      {R"({"read":"keys","table":"t","partition":1,"keys":[]})", "notFound", "partition"},
      {R"({"read":"table","table":"u"})", "notFound", "no table"},
      {R"({"read":"docs","table":"t","segment":"s1"})", "notFound", "no segment"},
  };
  std::vector<std::string> lines;
  lines.reserve(cases.size());
  for (const auto& each : cases) lines.push_back(each[0]);
  const Json answers = Answers(lines);
  ASSERT_EQ(answers.size(), cases.size());
  for (size_t i = 0; i < cases.size(); ++i) {
    EXPECT_EQ(answers[i]["error"], cases[i][1]) << answers[i];
    EXPECT_THAT(answers[i].value("message", ""), HasSubstr(cases[i][2]));
  }
  EXPECT_EQ(JsonOf({"dump", store_})["index"], 6);
}

TEST_P(Requests, ALookupIsBoundedInItsKeysAndInItsAnswer) {
  const auto lookup = [](const std::string& table, size_t count) {
    std::string line = R"({"read":"keys","table":")" + table + R"(","keys":[1)";
    while (--count > 0) line += ",1";
    return line + "]}";
  };
  Fill(store_, {R"({"op":"createTable","table":"long","comparisonType":"string"})",
                R"({"op":"addSegment","table":"long","segment":"s","records":[{"key":1,"value":")" +
                    std::string(65'536, 'v') + R"("}]})"});
  EXPECT_EQ(Answer(lookup("t", 1'000'001))["error"], "limit");
  if (!kSanitized) {
    EXPECT_EQ(Answer(lookup("long", 5000))["error"], "limit");
  }
}

TEST_P(Requests, ARefusalStopsWhatFollowsAndAReadIsPrintedWithoutJson) {
  const Ran ran =
      Epochal({"apply", store_},
              JoinLines({R"({"op":"createMv","mv":"a"})", "", R"({"read":"views"})",
                         R"({"read":"view","mv":"b"})", R"({"op":"createMv","mv":"b"})"}));
  EXPECT_EQ(ran.exit, 2);
  EXPECT_EQ(ran.out, R"({"line":3,"ok":true,"index":7,"views":["a","v"]})"
                     "\napplied 1 operation and refused 1; the last acknowledged index is 7\n");
  EXPECT_THAT(ran.err, HasSubstr(R"(stdin:4: no view "b")"));
  EXPECT_EQ(JsonOf({"dump", store_})["index"], 7);
}

TEST_P(Requests, AnArrayOverManyLinesAndALineThatIsTooLongKeepTheirPlaces) {
  const Ran array =
      Epochal({"apply", store_}, "[\n{\"op\":\"createMv\",\n\"mv\":\"a\"},\n{\n\"read\":\"x\"}]");
  EXPECT_THAT(array.err, HasSubstr("stdin:4 (item 2): read:"));
  EXPECT_THAT(array.out, HasSubstr("applied 1 operation and"));
  const Json answers =
      Answers({R"({"read":"index"})", std::string((64 << 20) + 1, 'x'), R"({"read":"index"})"});
  EXPECT_EQ(answers[1]["error"], "limit");
  EXPECT_EQ(answers[2], R"({"line":3,"ok":true,"index":7})"_json);
}

TEST_P(Requests, EachLineIsAnsweredBeforeTheNextIsSent) {
  const auto pipe = StartWriter(store_);
  pipe->Write("{\"read\":\"index\"}\n");
  EXPECT_EQ(pipe->ReadLine(), R"({"line":1,"ok":true,"index":6})");
  pipe->Write("{\"do\":\"checkpoint\"}\n");
  EXPECT_EQ(Json::parse(*pipe->ReadLine())["index"], 6);
  EXPECT_EQ(JsonOf({"replay", store_})["imageIndex"], 6);
  pipe->Write("{\"op\":\"createMv\",\"mv\":\"v\"}\n");
  EXPECT_EQ(pipe->Wait(), 2) << "with its input still open";
}

TEST_P(Requests, ALongHistoryGivesTheAnswersOfAStoreOfItsOwn) {
  std::vector<std::string> lines;
  for (uint64_t seed = 0; seed < 5000; ++seed) lines.push_back(RandomOperation(seed));
  for (const auto& more : {UpgradingOperations(), OpeningOperations()})
    lines.insert(lines.begin(), more.begin(), more.end());
  const std::string twin = Fill(scratch_ / "twin", kSampleStore);
  const Ran expected = Epochal({"apply", twin, "--json", "--keep-going"}, JoinLines(lines));
  const Ran ran = Epochal({"apply", store_, "--json", "--keep-going"}, JoinLines(lines));
  EXPECT_EQ(ran.out, expected.out);
  EXPECT_EQ(ran.exit, expected.exit);
  EXPECT_EQ(DumpOf(store_), DumpOf(twin));
}

INSTANTIATE_TEST_SUITE_P(Protocol, Requests, testing::Bool(),
                         [](const auto& way) { return way.param ? "Socket" : "Pipe"; });

}  // namespace
}  // namespace epochal::test
