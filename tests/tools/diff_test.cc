#include "epochal/diff.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "replay/directory/layout.h"
#include "replay/directory/scratch.h"
#include "replay/internals.h"
#include "tests/support/json.h"

namespace epochal::test {
namespace {

using testing::HasSubstr;

const std::string kSnapshot = R"({"op":"takeSnapshot","table":"t"})";

std::string Load(const std::string& segment, const std::string& records,
                 const std::string& more = "") {
  return fmt::format(R"({{"op":"addSegment","table":"t","segment":"{}","records":[{}]{}}})",
                     segment, records, more);
}

std::string Consume(const std::string& key, int value) {
  return fmt::format(
      R"({{"op":"addRecords","table":"t","segment":"c","records":[{{"key":"{}","value":{}}}]}})",
      key, value);
}

class Diff : public testing::Test {
 protected:
  void Create(const std::string& members = "") {
    for (const auto& store : {a, b})
      Fill(store, {R"({"op":"createTable","table":"t")" + members + "}"});
  }
  void Stream() {
    Create();
    for (const auto& store : {a, b}) {
      Fill(store,
           {R"({"op":"startConsuming","table":"t","segment":"c"})", Consume("k", 1), kSnapshot});
    }
  }
  std::string Reports(const std::string& store) {
    WriteFile(store + ".json", Succeed({"snapshots", store, "--table", "t", "--json"}));
    return store + ".json";
  }
  static Json PartitionOf(const Json& difference) {
    return difference["tables"]["t"]["partitions"]["0"];
  }

  const replay::Scratch scratch;
  const std::string a = scratch / "a";
  const std::string b = scratch / "b";
};

class DiffKeys : public Diff, public testing::WithParamInterface<bool> {};
INSTANTIATE_TEST_SUITE_P(Digest, DiffKeys, testing::Bool());

TEST_P(DiffKeys, ValuesCountAndPlacesDoOnlyOnRequest) {
  Create(GetParam() ? "" : R"(,"snapshotMetadata":false)");
  Fill(a, {Load("s1", R"({"key":"same","value":1},{"key":"gone","value":1,"delete":true})")});
  Fill(b, {Load("s2", R"({"key":"same","value":1})")});
  EXPECT_EQ(JsonOf({"diff", a, b})["result"], "equal");
  EXPECT_EQ(PartitionOf(JsonOf({"diff", a, b, "--placement"}, 1))["keyCount"], 2);

  Fill(a, {Load("s3", R"({"key":"x","value":2},{"keyHex":"ff","value":1})")});
  Fill(b, {Load("s3", R"({"key":"x","value":3},{"key":"gone","value":0})")});
  Succeed({"checkpoint", b});
  EXPECT_EQ(PartitionOf(JsonOf({"diff", a, replay::ImagePath(b, 3)}, 1))["keys"], Json::parse(R"([
      {"key":"gone","a":{"segment":"s1","doc":1,"value":1,"deleted":true},"b":{"segment":"s3","doc":1,"value":0,"deleted":false}},
      {"key":"x","a":{"segment":"s3","doc":0,"value":2,"deleted":false},"b":{"segment":"s3","doc":0,"value":3,"deleted":false}},
      {"keyHex":"ff","a":{"segment":"s3","doc":1,"value":1,"deleted":false},"b":null}])"));
  EXPECT_THAT(Epochal({"diff", a, b, "--limit", "2"}).out,
              testing::ContainsRegex("\"x\" +2 in doc 0 of s3 +3 in doc 0 of s3\n +and 1 more"));
  EXPECT_EQ(JsonOf({"diff", a, b, "--at-a", "2", "--at-b", "2"})["result"], "equal");
}

TEST_F(Diff, ViewsDifferByEpochsAndState) {
  const auto epochs = [](int latest) {
    return fmt::format(
        R"({{"op":"alterPartitionStates","mv":"v","partitionStates":{{"p":{{"refreshEpoch":1,"latestEpoch":{}}}}}}})",
        latest);
  };
  Create();
  Fill(a, {R"({"op":"createMv","mv":"v"})", epochs(1), R"({"op":"createMv","mv":"w"})"});
  Fill(b, {R"({"op":"createMv","mv":"v"})", epochs(2),
           R"({"op":"invalidateMv","mv":"v","reason":""})"});
  const Json views = JsonOf({"diff", a, b}, 1)["mvs"];
  EXPECT_EQ(views["v"]["partitions"]["p"]["b"]["latestEpoch"], 2);
  EXPECT_EQ(views["v"]["reason"], "its state is normal in A and schemaChange in B");
  EXPECT_EQ(views["w"]["reason"], "only A has it");
  EXPECT_EQ(JsonOf({"diff", a, b, "--mv", "v"}, 1)["mvs"].size(), 1);
  EXPECT_EQ(JsonOf({"diff", a, b, "--table", "t"})["result"], "equal");
  EXPECT_THAT(Refusal({"diff", a, b, "--table", "u"}), HasSubstr("no table"));
}

TEST_F(Diff, AReplicaThatLagsIsNoMismatch) {
  Stream();
  Fill(b, {R"({"op":"upgrade","level":1})", kSnapshot, Consume("k", 2)});
  const Json partition = PartitionOf(JsonOf({"diff", a, b}, 6));
  EXPECT_EQ(partition["reason"], "A stands at offset 1 and B stands at offset 2");
  EXPECT_EQ(partition["reports"], Json::parse(R"({"a":4,"b":6,"agree":true})"));
  Fill(a, {R"({"op":"createMv","mv":"v"})"});
  EXPECT_EQ(JsonOf({"diff", a, b}, 1)["tables"]["t"]["result"], "incomparable");
}

TEST_F(Diff, ReportFilesAreComparedByTheirNewestComparablePair) {
  Stream();
  Fill(a, {Consume("k", 2), kSnapshot, Consume("k", 3), kSnapshot});
  EXPECT_EQ(PartitionOf(JsonOf({"diff", Reports(a), Reports(b)}))["reports"]["a"], 4);
  Fill(b, {Consume("k", 9), kSnapshot});
  WriteFile(b + ".json", Encoded(Json::parse(ReadFile(Reports(b))).dump(2), "UTF-16"));
  for (const std::string& first : {Reports(a), a}) {
    const Json partition = PartitionOf(JsonOf({"diff", first, b + ".json"}, 1));
    EXPECT_EQ(partition["reports"], Json::parse(R"({"a":6,"b":6,"agree":false})"));
    EXPECT_EQ(partition["buckets"].size(), 1);
  }
  EXPECT_THAT(Epochal({"diff", "-", Reports(b)}, ReadFile(Reports(a))).out,
              HasSubstr("--at-a 6 --at-b 6"));
}

TEST_F(Diff, ReportsThatCannotBeComparedSayWhy) {
  Stream();
  const Json original = Json::parse(ReadFile(Reports(b)));
  const auto alter = [&](const std::string& path, const Json& value) {
    Json altered = original;
    altered[Json::json_pointer("/partitions/0/snapshots" + path)] = value;
    WriteFile(b + ".json", altered.dump());
    return b + ".json";
  };
  for (const auto& [path, value, reason] : std::vector<std::tuple<std::string, Json, std::string>>{
           {"", Json::array(), "B has no report"},
           {"/0/version", 2, "a version or an algorithm"},
           {"/0/keyDigest/algorithm", "other", "a version or an algorithm"},
           {"/0/keyDigest/stable", false, "B was loading"},
           {"/0/offset", 7, "B was at offset 7"},
           {"/0/committing", {{"s", 1}}, "committing"},
           {"/0/segments/s",
            {{"validDocCount", 1}, {"fingerprint", "0123456789abcdef"}},
            "only B had"}}) {
    EXPECT_THAT(
        PartitionOf(JsonOf({"diff", a, alter(path, value)}, 6))["reason"].get<std::string>(),
        HasSubstr(reason));
  }
  EXPECT_THAT(Refusal({"diff", a, alter("/0/keyDigest/total", "0123456789abcdef")}),
              HasSubstr("altered"));
}

TEST(DiffPages, OnlyThoseOfTheBucketThatDiffersAreRead) {
  std::string records;
  for (int i = 0; i < 60'000; ++i) records += fmt::format(R"({{"key":"{}","value":1}},)", i);
  Both<replay::Loaded> sides;
  size_t fetched = 0;
  for (const int side : {0, 1}) {
    state::State& state = sides[side].state;
    state.key_seed = side;
    Must(ApplyLine(R"({"op":"createTable","table":"t"})", state));
    Must(ApplyLine(Load("s", records + fmt::format(R"({{"key":"odd","value":{}}})", side)), state));
    sides[side].fetch = [&fetched](const replay::Loaded::Pages& pages) {
      fetched += pages.size();
      return absl::OkStatus();
    };
  }
  const Snapshot a = replay::Internals::SnapshotOf(sides[0]);
  const Snapshot b = replay::Internals::SnapshotOf(sides[1]);
  const auto keys = Must(epochal::Diff(a, b)).tables["t"].partitions[0].keys;
  ASSERT_EQ(keys.size(), 1);
  EXPECT_EQ(keys[0].key, "odd");
  EXPECT_EQ(fetched, 2);
  Must(epochal::Diff(a, b, {.placement = true}));
  EXPECT_GT(fetched, 50);
}

TEST_F(Diff, TheSameSealedSegmentsAreComparedWhereverEachThinksTheyEnd) {
  Create();
  Fill(a, {Load("s0", R"({"key":"k","value":1})", R"(,"endOffset":5)")});
  Fill(b, {Load("s0", R"({"key":"k","value":1})", R"(,"endOffset":1)")});
  JsonOf({"diff", a, b}, 0);
  Fill(a, {Load("s1", R"({"key":"k","value":2})", R"(,"endOffset":9)")});
  JsonOf({"diff", a, b}, 6);  // B lags.
  Fill(b, {Load("s1", R"({"key":"k","value":3})")});
  JsonOf({"diff", a, b}, 1);
}

}  // namespace
}  // namespace epochal::test
