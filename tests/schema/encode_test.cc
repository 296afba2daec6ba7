#include "schema/encode.h"

#include <cmath>

#include <gtest/gtest.h>

#include "schema/check.h"
#include "tests/support/basics.h"

namespace epochal::test {
namespace {

std::string Bytes(const Operation& operation) {
  return std::string(schema::BytesOf(Must(schema::Encode(operation))));
}

std::string Bytes(const std::string& line) {
  return std::string(schema::BytesOf(Must(EncodeLine(line))));
}

// A host and the command line store the same bytes, so the golden files hold for both.
TEST(Encode, EveryTypedOperationGivesTheBytesOfItsJson) {
  const PartitionStates states = {{"b", {1, 2}}, {"a", {0, 0}}};
  const Records records = {{.key = "k", .value = 1}, {.key = "", .value = -2, .deleted = true}};
  const std::vector<std::pair<Operation, std::string>> pairs = {
      {Upgrade{.level = 1}, R"({"op":"upgrade","level":1})"},
      {CreateMv{.mv = "v"}, R"({"op":"createMv","mv":"v","ivm":true,"taskHistory":100})"},
      {CreateMv{.mv = "v", .ivm = false, .task_history = 2},
       R"({"taskHistory":2,"ivm":false,"mv":"v","op":"createMv"})"},
      {DropMv{.mv = "v"}, R"({"op":"dropMv","mv":"v"})"},
      {AlterPartitionStates{.mv = "v", .partition_states = states, .merge = true},
       R"({"op":"alterPartitionStates","mv":"v","merge":true,"partitionStates":{
           "b":{"refreshEpoch":1,"latestEpoch":2},"a":{"refreshEpoch":0,"latestEpoch":0}}})"},
      {AddTask{.mv = "v",
               .task = {"t", TaskStatus::kCancelled, 0, 5, ""},
               .partition_states = PartitionStates{}},
       R"({"op":"addTask","mv":"v","partitionStates":{},
           "task":{"id":"t","status":"cancelled","startedAt":0,"finishedAt":5,"error":""}})"},
      {CreateTable{
           .table = "t", .comparison_type = ComparisonType::kString, .snapshot_metadata = false},
       R"({"op":"createTable","table":"t","comparisonType":"string","snapshotMetadata":false})"},
      {DropTable{.table = "t"}, R"({"op":"dropTable","table":"t"})"},
      {StartConsuming{
           .table = "t", .partition = 1, .segment = "s", .sequence = 0, .start_offset = 3},
       R"({"op":"startConsuming","table":"t","partition":1,"segment":"s","sequence":0,
           "startOffset":3})"},
      {AddRecords{
           .table = "t", .segment = "s", .records = records, .from_offset = 0, .end_offset = 2},
       R"({"op":"addRecords","table":"t","segment":"s","fromOffset":0,"endOffset":2,
           "records":[{"keyHex":"6B","value":1},{"key":"","value":-2,"delete":true}]})"},
      {AddSegment{.table = "t",
                  .segment = "s",
                  .records = {{.key = "7", .value = -0.0, .doc = 4}},
                  .sequence = 2},
       R"({"op":"addSegment","table":"t","segment":"s","sequence":2,
           "records":[{"key":7,"value":0.0,"doc":4}]})"},
      {ReplaceSegment{.table = "t", .segment = "s"},
       R"({"op":"replaceSegment","table":"t","segment":"s","records":[]})"},
      {RemoveSegment{.table = "t", .partition = 2, .segment = "s"},
       R"({"op":"removeSegment","table":"t","partition":2,"segment":"s"})"},
      {TakeSnapshot{.table = "t", .partition = 2},
       R"({"op":"takeSnapshot","table":"t","partition":2})"},
      {OffloadFailure{.table = "t", .segment = "s", .error = "e"},
       R"({"op":"offloadFailure","table":"t","segment":"s","error":"e"})"},
      {CreateMv{.mv = "v",
                .base_tables = {"b", "a", "b"},
                .excluded_tables = {"a"},
                .sync_window = true},
       R"({"op":"createMv","mv":"v","baseTables":["a","b"],"excludedTables":["a","a"],
           "syncWindow":true})"},
      {CreateMv{.mv = "v"},
       R"({"op":"createMv","mv":"v","baseTables":[],"excludedTables":[],"syncWindow":false})"},
      {SyncPartitions{.mv = "v", .partitions = {{"p", {{"a", {"y", "x"}}, {"b", {}}}}, {"o", {}}}},
       R"({"op":"syncPartitions","mv":"v","partitions":{"p":{"b":[],"a":["x","y"]},"o":{}}})"},
      {SyncPartitions{.mv = "v"}, R"({"op":"syncPartitions","mv":"v","partitions":{}})"},
      {BaseChange{.table = "a", .kind = ChangeKind::kReplace, .partitions = {"x"}},
       R"({"op":"baseChange","table":"a","kind":"replace","partitions":["x"]})"},
      {InvalidateMv{.mv = "v"}, R"({"op":"invalidateMv","mv":"v","reason":""})"},
      {InvalidateMv{.mv = "v", .reason = "r", .partitions = Names{"p"}},
       R"({"op":"invalidateMv","mv":"v","reason":"r","partitions":["p"]})"},
      {RenameBaseTable{.from = "a", .to = "b"}, R"({"op":"renameBaseTable","from":"a","to":"b"})"},
      {AlterMv{
           .mv = "v", .base_tables = Names{"a"}, .excluded_tables = Names{}, .sync_window = false},
       R"({"op":"alterMv","mv":"v","baseTables":["a"],"excludedTables":[],"syncWindow":false})"},
      {BeginRefresh{"v", "t", Route::kPartitions, {"p"}, true, 0},
       R"({"op":"beginRefresh","mv":"v","task":"t","mode":"partitions","partitions":["p"],
           "streamUnusable":true,"startedAt":0})"},
      {BeginBatch{"v", "t", {}}, R"({"op":"beginBatch","mv":"v","task":"t","partitions":[]})"},
      {CommitBatch{"v", "t", {"p"}},
       R"({"op":"commitBatch","mv":"v","task":"t","partitions":["p"]})"},
      {FinishRefresh{"v", "t", TaskStatus::kFailed, "", 7},
       R"({"op":"finishRefresh","mv":"v","task":"t","status":"failed","error":"","finishedAt":7})"},
      {CreateTable{"t", ComparisonType::kLong, true, UpsertMode::kPartial, true, true,
                   Consistency::kUnsafe, 3, Parallel::kAllowAlways, 5, 6},
       R"({"op":"createTable","table":"t","upsert":"partial","dropOutOfOrder":true,"rewindable":true,
           "consistency":"unsafe","replication":3,"parallel":"allowAlways","metadataTtl":5,
           "deletedKeysTtl":6})"},
      {CreateTable{"t"},
       R"({"op":"createTable","table":"t","parallel":"allowAlways","replication":1})"},
      {CreateTable{.table = "t", .drop_out_of_order = true, .parallel = Parallel::kDisallowAlways},
       R"({"op":"createTable","table":"t","dropOutOfOrder":true})"},
      {AlterTable{"t", Consistency::kRestricted, 1, Parallel::kAllowAlways, 0, 2, false},
       R"({"op":"alterTable","table":"t","consistency":"restricted","replication":1,
           "parallel":"allowAlways","metadataTtl":0,"deletedKeysTtl":2,"snapshotMetadata":false})"},
      {StopConsuming{"t", 1, "s", Next::kDownload, true},
       R"({"op":"stopConsuming","table":"t","partition":1,"segment":"s","next":"download",
           "forced":true})"},
      {AddSegment{.table = "t", .segment = "s", .more = true},
       R"({"op":"addSegment","table":"t","segment":"s","records":[],"more":true})"},
      {ContinueSegment{"t", 0, "s", {{"k", 1}}, true},
       R"({"op":"continueSegment","table":"t","segment":"s","records":[{"key":"k","value":1}],
           "more":true})"},
      {Rewind{"t", 1}, R"({"op":"rewind","table":"t","partition":1})"},
      {SweepKeys{"t", 0, -5}, R"({"op":"sweepKeys","table":"t","watermark":-5})"},
      {SweepKeys{"t", 0, -0.0}, R"({"op":"sweepKeys","table":"t","watermark":0.0})"},
      {RebuildTable{"t"}, R"({"op":"rebuildTable","table":"t"})"},
      {ConfirmRebuild{.table = "t", .digests = std::map<uint32_t, uint64_t>{{2, 0xab}, {10, 0}}},
       R"({"op":"confirmRebuild","table":"t",
           "digests":{"2":"00000000000000ab","10":"0000000000000000"}})"},
      {ConfirmRebuild{.table = "t", .force = ""},
       R"({"op":"confirmRebuild","table":"t","force":""})"},
      {Atomic{{CreateTable{"t"}, AddSegment{"t", 0, "s", records}, DropMv{"v"}}},
       R"({"op":"atomic","operations":[{"table":"t","op":"createTable","parallel":"allowAlways"},
           {"op":"addSegment","table":"t","segment":"s",
            "records":[{"key":"k","value":1},{"key":"","value":-2,"delete":true}]},
           {"op":"dropMv","mv":"v"}]})"},
      {SetAttributes{.mv = "v"}, R"({"op":"setAttributes","mv":"v","set":{},"remove":[]})"},
      {SetAttributes{{}, "t", 1, "s", {{"b", "1"}, {"a", ""}}, {"d", "c", "d"}},
       R"({"op":"setAttributes","table":"t","partition":1,"segment":"s","set":{"b":"1","a":""},
           "remove":["c","d"]})"},
      {StartConsuming{.table = "t", .segment = "s", .attributes = {{"a", "1"}}},
       R"({"op":"startConsuming","table":"t","segment":"s","attributes":{"a":"1"}})"},
      {AddSegment{.table = "t", .segment = "s", .end_offset = 0, .yields_to = Names{}},
       R"({"op":"addSegment","table":"t","segment":"s","records":[],"endOffset":0,"yieldsTo":[],
           "attributes":{}})"},
      {ReplaceSegment{"t", 0, "s", {}, false, 7, Names{"b", "a"}, {{"a", "1"}}},
       R"({"op":"replaceSegment","table":"t","segment":"s","records":[],"endOffset":7,
           "yieldsTo":["a","b"],"attributes":{"a":"1"}})"},
      {ContinueSegment{"t", 0, "s", {}, false, 7, Names{"a"}},
       R"({"op":"continueSegment","table":"t","segment":"s","records":[],"endOffset":7,
           "yieldsTo":["a"]})"},
      {DropPartition{"t", 1}, R"({"op":"dropPartition","table":"t","partition":1})"},
      {SyncPartitions{"v", {{"p", {}}}, true, {"q"}},
       R"({"op":"syncPartitions","mv":"v","partitions":{"p":{}},"merge":true,"drop":["q"]})"},
      {RenameMv{"v", "w"}, R"({"op":"renameMv","mv":"v","to":"w"})"},
      {SwapMvs{"v", "w"}, R"({"op":"swapMvs","mv":"v","with":"w"})"},
  };
  std::vector<bool> met(std::variant_size_v<Operation>);
  for (const auto& [operation, line] : pairs) {
    EXPECT_EQ(Bytes(operation), Bytes(line)) << line;
    met[operation.index()] = true;
  }
  EXPECT_EQ(met, std::vector<bool>(schema::OperationForms().size(), true));
}

template <typename Op>
void ExpectAbsentKeepsEmptyClearsAndFilledReplaces(Op op) {
  const auto partitions_after = [&op](const std::optional<PartitionStates>& states, bool merge) {
    op.partition_states = states;
    op.merge = merge;
    state::State state;
    const AlterPartitionStates before{.mv = "v",
                                      .partition_states = PartitionStates{{"old", {1, 2}}}};
    for (const Operation& operation : std::vector<Operation>{CreateMv{.mv = "v"}, before, op}) {
      Must(ApplyWords(Must(schema::Encode(operation)), state));
    }
    std::string names;
    for (const auto& entry : Must(state::FindView(state, "v"))->partitions)
      names.append(entry.first) += " ";
    return names;
  };
  const PartitionStates filled = {{"new", {0, 0}}};
  EXPECT_EQ(partitions_after(std::nullopt, false), "old ");
  EXPECT_EQ(partitions_after(PartitionStates{}, false), "");
  EXPECT_EQ(partitions_after(filled, false), "new ");
  EXPECT_EQ(partitions_after(std::nullopt, true), "old ");
  EXPECT_EQ(partitions_after(PartitionStates{}, true), "old ");
  EXPECT_EQ(partitions_after(filled, true), "new old ");
}

TEST(Encode, AbsentEmptyAndFilledStatesStayApartInTheStoredBytes) {
  ExpectAbsentKeepsEmptyClearsAndFilledReplaces(AlterPartitionStates{.mv = "v"});
  ExpectAbsentKeepsEmptyClearsAndFilledReplaces(AddTask{.mv = "v", .task = {.id = "t"}});
  EXPECT_EQ(Bytes(std::string(R"({"op":"alterPartitionStates","mv":"v","partitionStates":null})")),
            Bytes(AlterPartitionStates{.mv = "v"}));
}

TEST(Check, FindsFaultsOfFormInTheRefreshProtocol) {
  const auto error_of = [](const Operation& operation) {
    return ErrorOf(schema::Check(Must(schema::Encode(operation))).status());
  };
  EXPECT_EQ(error_of(InvalidateMv{"v", "r", Names{}}), Error::kInvalid);
  EXPECT_EQ(error_of(BeginRefresh{"v", "t", Route::kPartitions}), Error::kInvalid);
  EXPECT_EQ(error_of(BeginRefresh{"v", "t", Route::kComplete, {"p"}}), Error::kInvalid);
  EXPECT_EQ(error_of(CommitBatch{"v", "t", {"p", ""}}), Error::kInvalid);
  EXPECT_EQ(error_of(CommitBatch{"v", "t", {"\xff"}}), Error::kInvalid);
  const std::string longest(kMaxNameBytes, 'x');
  EXPECT_EQ(error_of(SyncPartitions{"v", {{"p", {{"a", {longest}}}}}}), Error::kNone);
  EXPECT_EQ(error_of(SyncPartitions{"v", {{"p", {{"a", {longest + "x"}}}}}}), Error::kLimit);
}

TEST(Check, FindsFaultsOfFormInTheLifecycle) {
  for (const std::string members :
       {R"("confirmRebuild")", R"("confirmRebuild","digests":{},"force":"both")",
        R"("confirmRebuild","digests":{"01":"0000000000000000"})",
        R"("confirmRebuild","digests":{"2147483648":"0000000000000000"})",
        R"("confirmRebuild","digests":{"1":"0"})",
        R"("confirmRebuild","digests":{"1":"0x00000000000000"})", R"("alterTable","replication":0)",
        R"("sweepKeys","watermark":"5")",
        R"("createTable","comparisonType":"string","deletedKeysTtl":1)"}) {
    state::State state;
    EXPECT_EQ(ErrorOf(ApplyLine(R"({"table":"t","op":)" + members + "}", state).status()),
              Error::kInvalid)
        << members;
  }
  EXPECT_EQ(ErrorOf(schema::Check(Must(schema::Encode(SweepKeys{"t", 0, HUGE_VAL}))).status()),
            Error::kInvalid);
}

TEST(Check, RefusesEveryPrefixOfAnOperation) {
  const schema::Encoded whole = Must(
      schema::Encode(AddSegment{.table = "t", .segment = "s", .records = {{"k", "v", true, 3}}}));
  Must(schema::Check(whole));
  for (size_t words = 0; words < whole.size(); ++words) {
    EXPECT_EQ(ErrorOf(schema::Check({whole.data(), words}).status()), Error::kInvalid) << words;
  }
}

}  // namespace
}  // namespace epochal::test
