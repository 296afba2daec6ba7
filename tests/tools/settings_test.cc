// What is recorded with a store: how much history it keeps, and who may read it.
#include <filesystem>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "epochal/store.h"
#include "replay/directory/scratch.h"
#include "tests/support/json.h"

namespace epochal::test {
namespace {

using testing::HasSubstr;

class RecordedSettings : public testing::Test {
 protected:
  RecordedSettings() { Succeed({"init", store_}); }

  Json Shown() const { return JsonOf({"settings", store_}); }

  // Where the history starts after a host has written four more images.
  Json EarliestAfterHost(const Options& options) const {
    const auto host = Must(Store::Open(store_, options));
    for (int i = 0; i < 4; ++i) {
      Must(host->Commit(Upgrade{}));
      Must(host->Checkpoint());
    }
    return JsonOf({"info", store_})["earliestIndex"];
  }

  const replay::Scratch scratch_;
  const std::string store_ = scratch_ / "meta";
};

TEST_F(RecordedSettings, AHostsChoiceIsRecordedAndTheDefaultIsNot) {
  Must(Store::Open(store_));
  EXPECT_EQ(Shown(), R"({"historyBytes": 1073741824, "historyAgeSeconds": null, "keepBundles": null,
                         "memoryBytes": null, "readableBy": "owner", "recorded": []})"_json);
  EXPECT_EQ(EarliestAfterHost({.history_bytes = 0}), 3);
  EXPECT_EQ(EarliestAfterHost({}), 7);
  EXPECT_EQ(EarliestAfterHost({.history_bytes = UINT64_MAX}), 7);
  EXPECT_EQ(Shown()["historyBytes"], nullptr);
  EXPECT_EQ(Shown()["recorded"], Json({"history"}));
}

TEST_F(RecordedSettings, TheToolKeepsToThemAndRecordsNoneOfItsOwn) {
  EarliestAfterHost({.history_bytes = 5'000'000'000});
  Fill(store_, {R"({"op":"createMv","mv":"v"})"});
  EXPECT_EQ(JsonOf({"checkpoint", store_})["earliestIndex"], 0);
  EXPECT_EQ(JsonOf({"checkpoint", store_, "--trim"})["earliestIndex"], 4);
  EXPECT_EQ(Shown()["historyBytes"], 5'000'000'000);

  Succeed({"settings", store_, "--history", "0"});
  Fill(store_, {R"({"op":"dropMv","mv":"v"})"});
  EXPECT_EQ(JsonOf({"checkpoint", store_})["earliestIndex"], 5);
}

TEST_F(RecordedSettings, SizesAndDurationsAreReadAsPeopleWriteThem) {
  for (const auto& [text, bytes] : std::map<std::string, uint64_t>{
           {"123", 123}, {"500MB", 500'000'000}, {"1.5 GiB", 3U << 29}, {"2g", 1U << 31}}) {
    EXPECT_EQ(JsonOf({"settings", store_, "--history", text})["historyBytes"], bytes);
  }
  EXPECT_EQ(JsonOf({"settings", store_, "--history-age", "36h"})["historyAgeSeconds"], 129'600);
  const Json before = Shown();
  for (const char* bad : {"", "-1", "much", "5 furlongs", "1e30", "99999999999TiB"})
    EXPECT_THAT(Refusal({"settings", store_, "--history", bad}), HasSubstr("such as 500MB"));
  EXPECT_THAT(Refusal({"settings", store_, "--history", "1", "--history-age", "7"}),
              HasSubstr("such as 90m"));
  EXPECT_THAT(Refusal({"settings", store_, "--readable-by", "all"}), HasSubstr("owner or group"));
  EXPECT_EQ(Shown(), before);
}

TEST_F(RecordedSettings, AreShownButNotChangedWhileAWriterRuns) {
  const auto host = Must(Store::Open(store_, {.history_age = std::chrono::hours(1)}));
  EXPECT_EQ(Shown()["historyAgeSeconds"], 3600);
  EXPECT_THAT(Refusal({"settings", store_, "--history", "0"}, "", 5), HasSubstr("another writer"));
}

TEST_F(RecordedSettings, AFileThatWasEditedByHandIsReadOrItsLineIsNamed) {
  WriteFile(store_ + "/settings", "\xef\xbb\xbf# ours\r\n\r\n history\t2 GB \r\n");
  EXPECT_EQ(Shown()["historyBytes"], 2'000'000'000);
  WriteFile(store_ + "/settings", "history 1\nhistroy 2\n");
  EXPECT_THAT(Refusal({"apply", store_}), HasSubstr(R"(settings:2: unknown setting "histroy")"));
  Succeed({"dump", store_});
}

TEST_F(RecordedSettings, NothingIsWrittenWhereThereIsNoStore) {
  std::filesystem::create_directory(scratch_ / "empty");
  EXPECT_THAT(Refusal({"settings", scratch_ / "empty", "--history", "0"}),
              HasSubstr("not a store"));
  EXPECT_TRUE(std::filesystem::is_empty(scratch_ / "empty"));
}

}  // namespace
}  // namespace epochal::test
