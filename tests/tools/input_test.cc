// What `epochal apply` makes of its input.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/errors.h"
#include "replay/directory/scratch.h"
#include "tests/support/basics.h"
#include "tests/support/command_line.h"
#include "tests/support/generator.h"
#include "tests/support/json.h"

namespace epochal::test {
namespace {

using testing::HasSubstr;

struct BadLine {
  std::string line;
  std::string message;  // A part of it.
  Error error = Error::kInvalid;
};

std::string WithRecords(const std::string& records) {
  return R"({"op":"addSegment","table":"long","segment":"x","records":[)" + records + "]}";
}

TEST(Input, ABadLineNamesItsMemberAndChangesNothing) {
  const std::vector<BadLine> cases = {
      {R"({})", "op: must be given"},
      {R"({"op":"createMV","mv":"a"})", R"(the nearest is "createMv")"},
      {R"({"op":"createMv"})", "createMv: mv: must be given"},
      {R"({"op":"createMv","mv":null})", "mv: must be given"},
      {R"({"op":"createMv","mv":""})", "mv: a name cannot be empty"},
      {R"({"op":"createMv","mv":1})", "mv: expected a string"},
      {R"({"op":"createMv","mv":"a","mv":"b"})", "mv: given twice"},
      {R"({"op":"createMv","mv":"a","op":"dropMv"})", "op: given twice"},
      {R"({"op":"createMv","mv":"a","taskhistory":1})", R"(the nearest is "taskHistory")"},
      {R"({"op":"createMv","mv":"a","ivm":"yes"})", "ivm: expected true or false"},
      {R"({"op":"createMv","mv":"a","taskHistory":0})", "taskHistory: must be at least 1"},
      {R"({"op":"createMv","mv":"a","taskHistory":-1})", "taskHistory: expected a whole number"},
      {R"({"op":"createMv","mv":"a","taskHistory":1.5})", "taskHistory: expected a whole number"},
      {R"({"op":"createMv","mv":"a","taskHistory":"1 "})", "taskHistory: expected a whole number"},
      {R"({"op":"createMv","mv":"\ud800"})", "not valid JSON"},
      {R"({"op":"createMv","mv":"a", })", "a comma stands before a closing bracket"},
      {R"({"op":"createMv","mv":"a","taskHistory": NaN})", "NaN is no JSON value"},
      {R"({"op":"alterPartitionStates","mv":"v0","partitionStates":{"p":null}})",
       R"(partitionStates."p": expected an object, not null)"},
      {R"({"op":"createMv" "mv":"a"})", "not valid JSON"},
      {R"({"op":"createMv","mv":"a","ivm":nul})", "not valid JSON"},
      {R"({"op":"createMv","mv":"a"}})", "more follows the object"},
      {R"({"op":"createMv","mv":"a"} {})", "more follows the object"},
      {R"({"op":"createMv","mv":"a"},)", "a comma follows"},
      {R"({"op":"createMv",)", "does not end"},
      {R"([{"op":"createMv","mv":"a"}])", "must be the whole input"},
      {"{\"op\":\"createMv\",\"mv\":\"\xe9\"}", "not UTF-8"},
      {std::string("\xff\xfe{\0", 4), "UTF-16"},
      {R"({"op":"addTask","mv":"v0","task":{"id":"t"}})", "task.status: must be given"},
      {R"({"op":"addTask","mv":"v0","task":{"id":"t","status":"ok"}})", "none of success, failed"},
      {R"({"op":"alterPartitionStates","mv":"v0","partitionStates":[]})", "expected an object"},
      {R"({"op":"alterPartitionStates","mv":"v0","partitionStates":{"p":{"refreshEpoch":1}}})",
       R"(partitionStates."p".latestEpoch: must be given)"},
      {R"({"op":"alterPartitionStates","mv":"v0","partitionStates":{"p":{},"\u0070":{}}})",
       "given twice"},
      {R"({"op":"dropTable","table":"Doubel"})", R"(did you mean "double"?)", Error::kNotFound},
      {WithRecords(R"({"key":"a","value":1},{"key":"b"})"), "records[1].value: must be given"},
      {WithRecords(R"({"key":"a","value":1},{"key":"b","value":1.5})"), "records[1].value"},
      {WithRecords(R"({"key":"a","value":9223372036854775808})"), "64-bit integers"},
      {WithRecords(R"({"key":"a","value":1e999})"), "records[0].value: expected a finite number"},
      {WithRecords(R"({"key":1.5,"value":1})"), "records[0].key"},
      {WithRecords(R"({"keyHex":"abc","value":1})"), "records[0].keyHex"},
      {WithRecords(R"({"key":"a","keyHex":"61","value":1})"), "not both"},
      {WithRecords(R"({"key":"a","value":1,"doc":3},{"key":"b","value":1,"doc":3})"),
       "records[1].doc"},
      // A fault of form comes before the fault of state.
      {R"({"op":"takeSnapshot","table":"none","partition":2147483648})", "partition: more than",
       Error::kLimit},
  };
  state::State state;
  for (const std::string& line : OpeningOperations()) Must(ApplyLine(line, state));
  const std::string before = Dump(state);
  for (const BadLine& bad : cases) {
    const absl::Status status = ApplyLine(bad.line, state).status();
    EXPECT_EQ(ErrorName(ErrorOf(status)), ErrorName(bad.error)) << bad.line;
    EXPECT_THAT(std::string(MessageOf(status)), HasSubstr(bad.message)) << bad.line;
    ASSERT_EQ(Dump(state), before) << bad.line;
  }
}

TEST(Input, TheWayAFileWasSavedMakesNoDifference) {
  const std::vector<std::string> lines = AcceptedOperations(1, 30);
  const std::string mark = "\xef\xbb\xbf";
  const auto saved = [&lines](const std::string& start, const std::string& between) {
    std::string text = start + lines[0];
    for (size_t i = 1; i < lines.size(); ++i) text += between + lines[i];
    return text;
  };
  std::string pretty;
  for (const std::string& line : lines)
    pretty += nlohmann::ordered_json::parse(line).dump(2) + "\n";
  const std::string array = saved("[", ",") + "]";
  for (const std::string& text :
       {saved("", "\n"), saved(mark, "\r\n") + "\r\n", saved("\n \n", " \n\t\r\n\n  "),
        saved(mark, "\n" + mark), pretty, array, saved(mark + " [\r\n", ",\r\n") + "\r\n]\r\n",
        nlohmann::ordered_json::parse(array).dump(1, '\t'),
        Encoded(saved(mark, "\r\n"), "UTF-16LE"), Encoded(mark + pretty, "UTF-16BE"),
        Encoded(array, "UTF-16LE"), Encoded(saved("", "\n"), "UTF-16BE"),
        Encoded(mark + array, "UTF-32LE")}) {
    const replay::Scratch scratch;
    Succeed({"apply", scratch.path(), "--create"}, text);
    EXPECT_EQ(DumpOf(scratch.path()), DumpsAlong(lines).back());
  }
}

TEST(Input, QuotedNumbersAndOtherSpellingsGiveTheSameBytes) {
  const std::vector<std::pair<std::string, std::string>> pairs = {
      {R"({"op":"startConsuming","table":"t","segment":"s","startOffset":"9007199254740993"})",
       R"({"op":"startConsuming","table":"t","segment":"s","startOffset":9007199254740993})"},
      {R"({"op":"alterPartitionStates","mv":"v","partitionStates":{"p":{"refreshEpoch":"1","latestEpoch":"2"}}})",
       R"({"op":"alterPartitionStates","mv":"v","partitionStates":{"p":{"refreshEpoch":1,"latestEpoch":2}}})"},
      {R"({"op":"createTable","table":"t","upsert":"PARTIAL","parallel":"ALLOW_DURING_BUILD_ONLY"})",
       R"({"op":"createTable","table":"t","upsert":"partial","parallel":"allowDuringBuildOnly"})"},
      {R"({"op":"alterTable","table":"t","consistency":"DEFAULT"})",
       R"({"op":"alterTable","table":"t","consistency":"restricted"})"}};
  for (const auto& [theirs, ours] : pairs)
    EXPECT_EQ(Must(EncodeLine(theirs)), Must(EncodeLine(ours)));
}

// The line of each answer, negative for a refusal.
std::vector<int> AnsweredLines(const std::string& input) {
  const replay::Scratch scratch;
  std::vector<int> lines;
  const Ran ran = Epochal({"apply", scratch.path(), "--create", "--json", "--keep-going"}, input);
  for (const Json& answer : ParseLines(ran.out)) {
    lines.push_back(answer["line"].get<int>() * (answer["ok"] ? 1 : -1));
  }
  return lines;
}

TEST(Input, TheStartDecidesTheLayout) {
  const std::string good = R"({"op":"upgrade","level":1})";
  const std::vector<std::pair<std::string, std::vector<int>>> cases = {
      {"{\"op\":\"upgrade\",\n" + good + "\n", {-1, 2}},
      {"{\"op\":\"upgrade\",\n \"level\":1}\n" + good, {1, 3}},
      {"[1,2]\n" + good, {-1, 2}},
      {good + "\n[" + good + "]\n" + good, {1, -2, 3}},
      {"[]", {}},
      {"[\n" + good + ",\n7,\n\n" + good + "]\n[" + good + "]", {2, -3, 5, 6}},
      {"{\n\"op\":\"createMv\",\"mv\":\"}\\\"{\\\\\"\n}\n" + good, {1, 4}},
      {"{\n\"op\":\"lost quote,\n\"level\":1\n}\n" + good, {-1, 5}},
      {"{\n\"op\":\"upgrade\",\n", {-1}}};
  for (const auto& [input, lines] : cases) EXPECT_EQ(AnsweredLines(input), lines) << input;
}

TEST(Input, AFileThatIsCutShortSaysSoAndKeepsWhatCameBefore) {
  const std::string good = R"({"op":"upgrade","level":1})";
  for (const std::string& text : {"[" + good + ",", Encoded(good + "\n", "UTF-16") + "{"}) {
    const replay::Scratch scratch;
    const Ran ran = Epochal({"apply", scratch.path(), "--create"}, text);
    EXPECT_EQ(ran.exit, 2);
    EXPECT_THAT(ran.err, HasSubstr("cut short"));
    EXPECT_THAT(ran.out, HasSubstr("applied 1 operation;"));
  }
}

TEST(Input, APipeIsAnsweredAtOnceInAnyLayout) {
  for (const auto& [text, answer] : std::vector<std::pair<std::string, std::string>>{
           {"{\"op\":\n", "\"ok\":false"},
           {"{}\n", "\"ok\":false"},
           {"[{\"op\":\"upgrade\",\"level\":1}", "\"ok\":true"},
           {Encoded("{\n\"op\":\"upgrade\",\"level\":1}", "UTF-16"), "\"ok\":true"}}) {
    const replay::Scratch scratch;
    const auto writer = StartWriter(scratch.path());
    for (const char byte : text) writer->Write({&byte, 1});
    EXPECT_THAT(writer->ReadLine().value_or(""), HasSubstr(answer));
  }
}

}  // namespace
}  // namespace epochal::test
