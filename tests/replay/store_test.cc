// The library as a host sees it.
#include "epochal/store.h"

#include <cmath>
#include <filesystem>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "replay/directory/scratch.h"
#include "tests/support/basics.h"

namespace epochal::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

template <typename T>
Error ErrorIn(const absl::StatusOr<T>& answer) {
  return ErrorOf(answer.status());
}

class StoreTest : public testing::Test {
 protected:
  StoreTest() { Fill(); }

  void Fill() {
    Must(store_->Commit(CreateMv{.mv = "v"}));
    Must(store_->Commit(CreateTable{.table = "t"}));
    Must(store_->Commit(StartConsuming{.table = "t", .segment = "s", .start_offset = 10}));
  }

  absl::StatusOr<RecordsAdded> Add(const Records& records) {
    return store_->Commit(AddRecords{.table = "t", .segment = "s", .records = records});
  }

  const replay::Scratch scratch_;
  const std::string path_ = scratch_ / "a/b/store";
  std::unique_ptr<Store> store_ = Must(Store::Create(path_));
};

TEST_F(StoreTest, ReadsGiveWhatWasCommittedAlsoAfterARestart) {
  Must(store_->Commit(AddTask{
      .mv = "v", .task = {.id = "t1"}, .partition_states = PartitionStates{{"p", {1, 2}}}}));
  const RecordsAdded added = Must(Add({{"a", 5}, {"b", 1}, {"a", 4}, {"b", 2, true}}));
  EXPECT_EQ(added.index, 5U);
  EXPECT_EQ(added.out_of_order, 1U);
  const Report report = *Must(store_->Commit(TakeSnapshot{.table = "t"})).snapshot;
  const uint64_t hash = Must(store_->GetStateHash());

  for (int life = 0; life < 3; ++life) {
    EXPECT_EQ(Must(store_->GetIndex()), 6U);
    EXPECT_EQ(Must(store_->GetLevel()), kNewestLevel);
    EXPECT_THAT(Must(store_->ListViews()), ElementsAre("v"));
    EXPECT_THAT(Must(store_->ListTables()), ElementsAre("t"));
    EXPECT_EQ(Must(store_->GetEpochs("v", "p")), (Epochs{1, 2}));
    EXPECT_THAT(Must(store_->GetView("v")).tasks, ElementsAre(Task{.id = "t1"}));
    EXPECT_THAT(Must(store_->GetTable("t")).partitions, ElementsAre(0));
    EXPECT_EQ(Must(store_->GetPartition("t", 0)).segments.at(0).offset, 14U);
    EXPECT_EQ(Must(store_->GetPartition("t", 0)).watermark, Value(5));
    EXPECT_EQ(Must(store_->FindKey("t", 0, "a")), (KeyLocation{"s", 0, 5, false}));
    EXPECT_EQ(Must(store_->FindKey("t", 0, "b")), (KeyLocation{"s", 3, 2, true}));
    EXPECT_EQ(Must(store_->FindKey("t", 0, "c")), std::nullopt);
    EXPECT_THAT(Must(store_->GetValidDocs("t", 0, "s")), ElementsAre(0, 3));
    EXPECT_THAT(Must(store_->GetQueryableDocs("t", 0, "s")), ElementsAre(0));
    EXPECT_EQ(Must(store_->GetDigest("t", 0)), report.digest);
    EXPECT_EQ(Must(store_->GetStateHash()), hash);
    if (life == 1) Must(store_->Checkpoint());
    store_.reset();
    store_ = Must(Store::Open(path_));
  }
}

TEST_F(StoreTest, UnknownNamesAreNotFoundWithASuggestion) {
  Must(store_->Commit(CreateMv{.mv = "sales.daily"}));
  EXPECT_THAT(store_->GetView("sales.dialy").status().ToString(),
              HasSubstr(R"(did you mean "sales.daily"?)"));
  EXPECT_EQ(ErrorIn(store_->GetEpochs("v", "p")), Error::kNotFound);
  EXPECT_EQ(ErrorIn(store_->GetTable("x")), Error::kNotFound);
  EXPECT_EQ(ErrorIn(store_->FindKey("t", 1, "a")), Error::kNotFound);
  EXPECT_EQ(ErrorIn(store_->GetValidDocs("t", 0, "x")), Error::kNotFound);
}

TEST_F(StoreTest, BadValuesAreErrorsAndTakeNoIndex) {
  const std::string long_text(kMaxTextBytes + 1, 'x');
  const auto commit = [this](const Operation& operation) {
    return ErrorIn(store_->Commit(operation));
  };
  EXPECT_EQ(commit(CreateMv{}), Error::kInvalid);
  EXPECT_EQ(commit(CreateMv{.mv = "\xff"}), Error::kInvalid);
  EXPECT_EQ(commit(CreateMv{.mv = "w", .task_history = 0}), Error::kInvalid);
  EXPECT_EQ(commit(CreateMv{.mv = long_text}), Error::kLimit);
  EXPECT_EQ(commit(CreateTable{.table = "u", .comparison_type = ComparisonType{9}}),
            Error::kInvalid);
  EXPECT_EQ(commit(StartConsuming{.table = "t", .partition = UINT32_MAX, .segment = "x"}),
            Error::kLimit);
  EXPECT_EQ(commit(Upgrade{.level = kNewestLevel + 1}), Error::kLevel);
  EXPECT_EQ(ErrorIn(Add({{"a", NAN}})), Error::kInvalid);
  EXPECT_EQ(ErrorIn(Add({{"a", 1}, {"b", "text"}})), Error::kInvalid);
  EXPECT_EQ(ErrorIn(Add({{"a", 1}, {"b", 1.5}})), Error::kInvalid);
  EXPECT_EQ(ErrorIn(Add({{"a", 1}, {long_text, 1}})), Error::kLimit);
  EXPECT_EQ(Must(store_->GetIndex()), 3U);
  EXPECT_EQ(Must(store_->GetPartition("t", 0)).key_count, 0U);
}

TEST_F(StoreTest, ABatchStopsAtItsFirstRefusalUnlessItIsToldToGoOn) {
  const auto errors = [this](const std::vector<Operation>& batch, CommitOptions options) {
    std::vector<Error> all;
    for (const auto& answer : store_->CommitAll(batch, options)) all.push_back(ErrorIn(answer));
    return all;
  };
  EXPECT_THAT(errors({CreateMv{"a"}, CreateMv{"v"}, CreateMv{"b"}}, {}),
              ElementsAre(Error::kNone, Error::kExists));
  EXPECT_THAT(errors({CreateMv{}, CreateMv{"a"}, CreateMv{"b"}}, {.keep_going = true}),
              ElementsAre(Error::kInvalid, Error::kExists, Error::kNone));
  EXPECT_THAT(errors({CreateMv{"c"}, CreateMv{"d"}}, {.if_index = 4, .keep_going = true}),
              ElementsAre(Error::kStale));
  EXPECT_THAT(errors({CreateMv{"c"}, CreateMv{"d"}}, {.if_index = 5}),
              ElementsAre(Error::kNone, Error::kNone));
  EXPECT_THAT(Must(store_->ListViews()), ElementsAre("a", "b", "c", "d", "v"));
}

TEST_F(StoreTest, OnlyOneWriterHoldsItUntilThatCloses) {
  EXPECT_EQ(ErrorIn(Store::Open(path_)), Error::kIo);
  Must(store_->Close());
  EXPECT_EQ(ErrorIn(store_->Commit(DropMv{"v"})), Error::kRefused);
  EXPECT_EQ(ErrorIn(store_->Commit(DropMv{"v"}, {.if_index = 0})), Error::kRefused);
  EXPECT_EQ(ErrorIn(store_->GetIndex()), Error::kRefused);
  EXPECT_EQ(ErrorIn(Store::Create(path_)), Error::kExists);
  EXPECT_EQ(Must(Must(Store::Open(path_, {.create_if_missing = true}))->GetIndex()), 3U);
}

TEST_F(StoreTest, AMistypedPathIsNoEmptyStore) {
  EXPECT_EQ(ErrorIn(Store::Open(scratch_ / "typo")), Error::kNotFound);
  EXPECT_FALSE(std::filesystem::exists(scratch_ / "typo"));
  EXPECT_EQ(ErrorIn(Store::Open(scratch_ / "a")), Error::kNotFound);
  EXPECT_EQ(ErrorIn(Store::Open(scratch_ / "a", {.create_if_missing = true})), Error::kExists);
  EXPECT_EQ(ErrorIn(Store::Open("")), Error::kInvalid);
}

// The image was sound when it was opened, so only the checksum of each page can tell.
TEST_F(StoreTest, DamageToAMappedImageIsNeverSignedAfresh) {
  store_.reset();
  std::filesystem::remove_all(path_);
  store_ = Must(Store::Create(path_, {.level = 3}));  // Level 4 maps no image.
  Fill();
  Must(Add({{"a key that is easy to find", 1}}));
  Must(store_->Checkpoint());
  store_.reset();
  store_ = Must(Store::Open(path_));
  Must(store_->Commit(DropMv{"v"}));

  const auto image = *ReadTree(path_ + "/images").begin();
  std::FILE* file = std::fopen((path_ + "/images/" + image.first).c_str(), "r+");
  std::fseek(file, static_cast<int>(image.second.find("easy")), SEEK_SET);
  std::fputc('E', file);
  std::fclose(file);
  EXPECT_EQ(ErrorIn(store_->Checkpoint()), Error::kDamaged);
  EXPECT_EQ(ErrorIn(Add({{"b", 1}})), Error::kDamaged);

  std::string warning;
  store_.reset();
  store_ = Must(Store::Open(path_, {.logger = [&](Severity severity, std::string_view message) {
                              if (severity == Severity::kWarning) warning += message;
                            }}));
  EXPECT_THAT(warning, HasSubstr(image.first));
  EXPECT_TRUE(Must(store_->FindKey("t", 0, "a key that is easy to find")).has_value());
  store_.reset();
}

}  // namespace
}  // namespace epochal::test
