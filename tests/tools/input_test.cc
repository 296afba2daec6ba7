// What `epochal apply` makes of its input.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "schema/fail.h"
#include "tests/support/basics.h"
#include "tests/support/command_line.h"
#include "tests/support/generator.h"
#include "tools/scratch.h"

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
      {R"({"op":"createMv",)", "does not end on this line"},
      {R"([{"op":"createMv","mv":"a"}])", "JSON array"},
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
  for (const std::string& text : {saved("", "\n"), saved(mark, "\r\n") + "\r\n",
                                  saved("\n \n", " \n\t\r\n\n  "), saved(mark, "\n" + mark)}) {
    const tools::Scratch scratch;
    Succeed({"apply", scratch.path(), "--create"}, text);
    EXPECT_EQ(DumpOf(scratch.path()), DumpsAlong(lines).back());
  }
}

}  // namespace
}  // namespace epochal::test
