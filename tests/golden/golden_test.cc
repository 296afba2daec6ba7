// Holds this build against what the build of each level wrote. See README.md here.
#include "tools/inspect/golden.h"

#include <filesystem>
#include <set>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "replay/admin/history.h"
#include "replay/directory/scratch.h"
#include "replay/directory/settings.h"
#include "replay/image/image.h"
#include "replay/recovery/recover.h"
#include "replay/replica/bundle_list.h"
#include "state/image/values.h"
#include "tests/support/basics.h"
#include "tests/support/command_line.h"
#include "tools/json/departures.h"

namespace epochal::test {
namespace {

using Json = nlohmann::json;

std::string Folder(int level) {
  return EPOCHAL_SOURCE_DIR "/tests/golden/level-" + std::to_string(level);
}

void ExpectSameDump(const std::string& golden, const std::string& dump) {
  EXPECT_THAT(Must(json::Departures(golden, dump)), testing::IsEmpty());
}

std::vector<std::string> StoredOperations(const std::string& store) {
  std::vector<std::string> operations;
  Must(replay::History(store).Read(
      [&](const journal::Record& record, const schema::Checked& /*checked*/) {
        operations.emplace_back(record.bytes);
      }));
  return operations;
}

class Golden : public testing::TestWithParam<int> {
 protected:
  const std::string folder_ = Folder(GetParam());
  const std::string dump_ = ReadFile(folder_ + "/dump.json");
  const replay::Scratch scratch_;
};

TEST_P(Golden, BothStoresVerifyAndGiveTheDump) {
  EXPECT_THAT(Must(inspect::CheckGolden(folder_)), testing::IsEmpty());
  EXPECT_THAT(Succeed({"replay", folder_ + "/journal-only", "--json"}),
              testing::HasSubstr(R"("image":null)"));
  EXPECT_EQ(Epochal({"replay", folder_ + "/imaged", "--from-start"}).exit, 2)
      << "it is not trimmed";
}

TEST_P(Golden, TheInputGivesTheSameBytesAnswersAndDump) {
  Succeed({"init", scratch_.path(), "--level", std::to_string(GetParam())});
  const auto answers =
      SplitLines(Succeed({"apply", scratch_.path(), folder_ + "/input.jsonl", "--json"}));
  const auto golden = SplitLines(ReadFile(folder_ + "/answers.jsonl"));
  ASSERT_EQ(answers.size(), golden.size());
  for (size_t i = 0; i < golden.size(); ++i) ExpectSameDump(golden[i], answers[i]);
  EXPECT_TRUE(StoredOperations(scratch_.path()) == StoredOperations(folder_ + "/journal-only"));
  ExpectSameDump(dump_, DumpOf(scratch_.path()));
}

TEST_P(Golden, BothStoresGoOnAlike) {
  std::vector<std::string> dumps;
  for (const char* name : {"journal-only", "imaged"}) {
    const std::string store = scratch_ / name;
    CopyTree(folder_ + "/" + name, store);
    Succeed({"apply", store}, R"({"op":"removeSegment","table":"wide","segment":"w0"})");
    Succeed({"checkpoint", store, "--trim"});
    Succeed({"verify", store});
    dumps.push_back(DumpOf(store));
  }
  EXPECT_TRUE(dumps[0] == dumps[1]);
}

TEST_P(Golden, TheBundleVerifiesAndRestores) {
  const std::string bundle =
      EPOCHAL_SOURCE_DIR "/tests/golden/bundles/level-" + std::to_string(GetParam()) + ".bundle";
  Succeed({"verify", bundle});
  Succeed({"restore", bundle, scratch_ / "store"});
  ExpectSameDump(dump_, DumpOf(bundle));
  ExpectSameDump(dump_, DumpOf(scratch_ / "store"));
}

// So the release of that level can still open what this one checkpoints.
TEST_P(Golden, AnImageHoldsTheSameValues) {
  for (const auto& entry : std::filesystem::directory_iterator(folder_ + "/imaged/images")) {
    const std::string stored = ReadFile(entry.path());
    const state::State state =
        Must(Must(replay::Image::Open(journal::FileSystem::Posix(), entry.path())).Load());
    Must(ForEachImageValue(state, [&](std::string_view key, std::string_view body) {
      EXPECT_NE(stored.find(body), std::string::npos) << key;
    }));
  }
}

INSTANTIATE_TEST_SUITE_P(Level, Golden, testing::Range(1, kNewestLevel + 1),
                         testing::PrintToStringParamName());

TEST(GoldenRows, GiveTheLogAndTheDump) {
  const std::string folder = EPOCHAL_SOURCE_DIR "/tests/golden/rows";
  const auto log = SplitLines(Succeed({"log", folder + "/store", "--json"}));
  const auto golden = SplitLines(ReadFile(folder + "/log.jsonl"));
  ASSERT_EQ(log.size(), golden.size());
  for (size_t i = 0; i < golden.size(); ++i) ExpectSameDump(golden[i], log[i]);
  ExpectSameDump(ReadFile(folder + "/dump.json"), DumpOf(folder + "/store"));
  Succeed({"verify", folder + "/store"});
}

const std::string kRunsFolder = EPOCHAL_SOURCE_DIR "/tests/golden/runs";

TEST(GoldenRuns, BothStoresVerifyAndGiveTheDump) {
  EXPECT_THAT(Must(inspect::CheckGolden(kRunsFolder)), testing::IsEmpty());
}

TEST(GoldenRuns, GoOnAsTheirJournalDoes) {
  const replay::Scratch scratch;
  for (const char* name : {"merging", "merged"}) {
    const std::string store = scratch / name;
    CopyTree(kRunsFolder + "/" + name, store);
    Succeed({"apply", store}, R"({"op":"rewind","table":"numbers"}
{"op":"sweepKeys","table":"numbers","watermark":3003}
{"op":"continueSegment","table":"texts","segment":"s0","records":[{"key":"k30","value":"y"}]})");
    Succeed({"checkpoint", store});
    Succeed({"verify", store});
    EXPECT_TRUE(DumpOf(store) == Succeed({"dump", store, "--from-start", "--keys", "--json"}));
  }
}

TEST(GoldenRuns, UseEveryPartOfTheFormat) {
  const state::State state = Must(replay::Recover({}, kRunsFolder + "/merging")).state;
  const state::Partition& partition = **(*state.tables.Find("numbers"))->partitions.Find(0U);
  EXPECT_GE(partition.layers->pieces->size(), 3U);
  EXPECT_TRUE(std::ranges::any_of(*partition.layers->pieces, [](const state::Piece& piece) {
    return piece.buckets.count() < piece.written_buckets && piece.bytes > 70'000;
  })) << "none has several sections, and has lost buckets to a merge";
  const state::Ledger& ledger =
      *partition.segments[*partition.segments.by_name().Find("s0")].ledger;
  EXPECT_GT(ledger.expired.size(), 0U);
  EXPECT_GT(ledger.remembered.tombstones.size(), 0U);
  const state::Partition& texts = **(*state.tables.Find("texts"))->partitions.Find(0U);
  EXPECT_TRUE(texts.has_pieces() && texts.segments.outgoing());
}

TEST(GoldenTextFiles, AreReadAsTheyWereMeant) {
  const std::string folder = EPOCHAL_SOURCE_DIR "/tests/golden/text";
  const replay::Settings settings = Must(replay::ReadSettings({}, folder));
  EXPECT_EQ(settings.history_bytes, 5'000'000'000U);
  EXPECT_EQ(settings.history_age, std::chrono::days(7));
  EXPECT_EQ(settings.readable_by, ReadableBy::kGroup);
  EXPECT_EQ(settings.memory_bytes, 1536U << 20);
  EXPECT_EQ(settings.keep_bundles, UINT64_MAX);

  const auto bundles = Must(etcd::BundleList::Read({}, folder));
  EXPECT_EQ(bundles.work_since, 4096U);
  EXPECT_THAT(bundles.urls, testing::ElementsAre(testing::Pair(7, "/an archive/7.bundle"),
                                                 testing::Pair(62, "s3://archive/62.bundle")));
}

// Paths such as "addTask.task.status=failed", for whatever can be stored.
void ListStorable(const schema::Form& form, const std::string& path, std::set<std::string>& paths) {
  for (const schema::Member& member : form.members) {
    const std::string inner = path + "." + std::string(member.name);
    paths.insert(inner);
    for (size_t i = 0; i < member.choices.size(); ++i) {
      if (member.required || i != member.default_value)
        paths.insert(inner + "=" + std::string(member.choices[i]));
    }
    if (member.presence) paths.insert(inner + "=");
    if (member.kind == schema::Kind::kStruct) ListStorable(*member.form, inner, paths);
    if (member.kind == schema::Kind::kMap &&
        member.form->members[1].kind == schema::Kind::kStruct) {
      ListStorable(*member.form->members[1].form, inner + ".*", paths);
    }
    if (member.kind == schema::Kind::kOptional) {
      for (const auto choice : member.form->members[0].choices)
        paths.insert(inner + "=" + std::string(choice));
    }
  }
}

// A member of a map has a name that no form knows, so every name also counts as "*".
void EraseStored(const Json& value, const std::string& path, std::set<std::string>& paths) {
  paths.erase(path);
  if (value.is_string()) paths.erase(path + "=" + value.get<std::string>());
  if (value.is_structured() && value.empty()) paths.erase(path + "=");
  if (!value.is_structured()) return;
  for (const auto& member : value.items()) {
    if (value.is_object()) EraseStored(member.value(), path + "." + member.key(), paths);
    EraseStored(member.value(), path + ".*", paths);
  }
}

TEST(GoldenRecords, CoverEveryOperationMemberAndChoice) {
  std::set<std::string> lacking;
  for (const schema::OperationForm& form : schema::OperationForms()) {
    ListStorable(*form.form, std::string(form.name), lacking);
  }
  for (const char* member : {"key", "keyHex", "value", "delete", "doc"}) {
    lacking.insert(std::string("addSegment.records.*.") + member);
  }
  lacking.erase("invalidateMv.partitions=");  // It is invalid.
  for (int level = 1; level <= kNewestLevel; ++level) {
    for (const std::string& line :
         SplitLines(Succeed({"log", Folder(level) + "/journal-only", "--json"}))) {
      const Json operation = Json::parse(line);
      EraseStored(operation, operation["op"], lacking);
    }
  }
  EXPECT_THAT(lacking, testing::IsEmpty());
}

}  // namespace
}  // namespace epochal::test
