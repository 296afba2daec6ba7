// Each limit, from just inside and from outside, in a process that has 1 GiB of memory.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "replay/directory/scratch.h"
#include "tests/support/basics.h"
#include "tests/support/command_line.h"
#include "tests/support/generator.h"
#include "tools/input/item_reader.h"

namespace epochal::test {
namespace {

using testing::HasSubstr;

class Limits : public testing::Test {
 protected:
  Limits() { Succeed({"apply", store_.path(), "--create"}, JoinLines(OpeningOperations())); }

  // The sanitizers reserve terabytes of addresses, so they run without the bound.
  Ran Apply(const std::string& input, const std::string& source = "") const {
    const std::string script = fmt::format(R"({}{} exec "$0" apply "$1" --json)",
                                           kSanitized ? "" : "ulimit -v 1048576; ", source);
    return RunProgram({"sh", "-c", script, EpochalPath(), store_.path()}, input);
  }

  void ExpectRefused(const std::string& line, const std::string& source = "") const {
    const auto before = ReadTree(store_ / "journal");
    const Ran ran = Apply(line, source);
    EXPECT_EQ(ran.exit, 2) << ran.err;
    EXPECT_THAT(ran.out, HasSubstr(R"("error":"limit")"));
    EXPECT_LT(ran.out.size() + ran.err.size(), 1000U);
    EXPECT_TRUE(ReadTree(store_ / "journal") == before);
  }

  void ExpectCommitsReplaysAndCheckpoints(const std::string& line) const {
    const Ran ran = Apply(line);
    ASSERT_EQ(ran.exit, 0) << ran.err;
    const std::string replayed = DumpOf(store_.path());
    Succeed({"checkpoint", store_.path()});
    EXPECT_TRUE(DumpOf(store_.path()) == replayed);
    Succeed({"verify", store_.path()});
  }

  // `form` has a place for a text of `limit` bytes, or for the number `limit`.
  void ExpectTextLimit(std::string form, size_t limit) const {
    const size_t at = form.find('@');
    ExpectRefused(std::string(form).replace(at, 1, limit + 1, 'x'));
    ExpectCommitsReplaysAndCheckpoints(form.replace(at, 1, limit, 'x'));
  }
  void ExpectNumberLimit(std::string form, uint64_t limit) const {
    const size_t at = form.find('@');
    ExpectRefused(std::string(form).replace(at, 1, std::to_string(limit + 1)));
    ExpectRefused(std::string(form).replace(at, 1, 30, '9'));
    ExpectCommitsReplaysAndCheckpoints(form.replace(at, 1, std::to_string(limit)));
  }

  const replay::Scratch store_;
};

// A segment whose keys have `bytes` in all.
std::string SegmentOf(size_t bytes, size_t key_bytes) {
  std::string line = R"({"op":"addSegment","table":"long","segment":"big","records":[)";
  for (size_t i = 0; bytes > 0; ++i) {
    const size_t size = std::min(bytes, key_bytes);
    line += fmt::format(R"({{"key":"{:0{}}","value":1}},)", i, size);
    bytes -= size;
  }
  line.back() = ']';
  return line + "}";
}

TEST_F(Limits, Names) {
  ExpectTextLimit(R"({"op":"createMv","mv":"@"})", 1024);
  ExpectTextLimit(R"({"op":"createTable","table":"@"})", 1024);
  ExpectTextLimit(R"({"op":"addSegment","table":"long","segment":"@","records":[]})", 1024);
  ExpectTextLimit(R"({"op":"addTask","mv":"v0","task":{"id":"@","status":"failed"}})", 1024);
  ExpectTextLimit(R"({"op":"alterPartitionStates","mv":"v0","partitionStates":)"
                  R"({"@":{"refreshEpoch":0,"latestEpoch":0}}})",
                  1024);
}

TEST_F(Limits, KeysValuesAndErrorTexts) {
  const std::string records = R"({"op":"addRecords","table":"string","segment":"s0","records":)";
  ExpectTextLimit(records + R"([{"key":"@","value":""}]})", 65536);
  ExpectTextLimit(records + R"([{"key":"k","value":"@"}]})", 65536);
  ExpectTextLimit(R"({"op":"addTask","mv":"v0","task":{"id":"t","status":"failed","error":"@"}})",
                  65536);
  ExpectTextLimit(R"({"op":"offloadFailure","table":"long","segment":"s","error":"@"})", 65536);
}

TEST_F(Limits, Numbers) {
  constexpr uint64_t kCount = (uint64_t{1} << 31) - 1;
  constexpr uint64_t kNumber = uint64_t{1} << 62;
  const std::string segment = R"({"op":"addSegment","table":"long",)";
  ExpectNumberLimit(segment + R"("partition":@,"segment":"a","records":[]})", kCount);
  ExpectNumberLimit(segment + R"("segment":"b","records":[{"key":1,"value":1,"doc":@}]})",
                    kCount - 1);
  ExpectNumberLimit(segment + R"("segment":"c","sequence":@,"records":[]})", kNumber);
  ExpectNumberLimit(
      R"({"op":"addRecords","table":"long","segment":"s0","records":[],"endOffset":@})", kNumber);
  ExpectNumberLimit(R"({"op":"alterPartitionStates","mv":"v0","partitionStates":)"
                    R"({"p":{"refreshEpoch":0,"latestEpoch":@}}})",
                    kNumber);
}

TEST_F(Limits, AnOperationOfHugeKeys) {
  constexpr size_t kKeyBytes = 60'000;
  const size_t nearly = kMaxOperationBytes - 10'000;
  const size_t fits =
      nearly + kMaxOperationBytes - 8 * Must(EncodeLine(SegmentOf(nearly, kKeyBytes))).size();
  ExpectRefused(SegmentOf(fits + 8, kKeyBytes));
  ExpectCommitsReplaysAndCheckpoints(SegmentOf(fits, kKeyBytes));
}

TEST_F(Limits, AnOperationOfManyKeys) {
  constexpr size_t kRecords = kMaxOperationBytes / (8 + 12);  // With its offset and its value.
  ExpectRefused(SegmentOf(8 * kRecords, 8));
  if (!kSanitized) ExpectCommitsReplaysAndCheckpoints(SegmentOf(8 * (kRecords - 10), 8));
}

TEST_F(Limits, ALine) {
  std::string line = R"({"op":"createMv","mv":"padded"})";
  line.resize(input::kMaxItemBytes, ' ');
  ExpectRefused(line + " \n");
  ExpectCommitsReplaysAndCheckpoints(line + "\r\n");
}

TEST_F(Limits, AnEndlessLine) { ExpectRefused("", R"(tr '\0' x </dev/zero 2>/dev/null |)"); }

TEST_F(Limits, LinesThatAreCostlyToParse) {
  ExpectRefused(R"({"op":"createMv","mv":)" + std::string(64, '[') + std::string(64, ']') + "}");
  ExpectRefused(R"({"op":"createMv","mv":)" + std::string(input::kMaxItemBytes - 100, '['));
  std::string line = R"({"op":"alterPartitionStates","mv":"v0","partitionStates":{)";
  while (line.size() < input::kMaxItemBytes - 100) line += R"("":{},)";
  ExpectRefused(line + R"("":{}}})");
}

}  // namespace
}  // namespace epochal::test
