// Atomic commits, as a host meets them. The model checks what each mix of operations does.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "epochal/store.h"
#include "replay/directory/scratch.h"
#include "tests/support/basics.h"

namespace epochal::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Atomics : public testing::Test {
 protected:
  Atomics() {
    Must(store_->Commit(Atomic{{CreateTable{.table = "t", .upsert = UpsertMode::kPartial},
                                AddSegment{"t", 0, "s0", {{"a", 1}}}, StartConsuming{"t", 0, "s1"},
                                CreateMv{"v"}}}));
  }

  // Expects that the operation is refused with this error, and changes nothing.
  std::string Refused(const Atomic& atomic, Error error) {
    const uint64_t index = Must(store_->GetIndex());
    const uint64_t hash = Must(store_->GetStateHash());
    const absl::Status status = store_->Commit(atomic).status();
    EXPECT_EQ(ErrorOf(status), error) << status;
    EXPECT_EQ(Must(store_->GetIndex()), index);
    EXPECT_EQ(Must(store_->GetStateHash()), hash);
    return std::string(status.message());
  }

  const replay::Scratch scratch_;
  std::unique_ptr<Store> store_ =
      Must(Store::Create(scratch_.path(), {.logger = [](Severity, std::string_view) {}}));
};

TEST_F(Atomics, AnswerForEachOperationUnderOneIndex) {
  const AllCommitted all = Must(store_->Commit(
      Atomic{{AddRecords{"t", 0, "s1", {{"a", 2}, {"b", 2}}}, AddRecords{"t", 0, "s1", {{"b", 1}}},
              SetAttributes{.mv = "v", .set = {{"position", "3"}}}}}));
  EXPECT_EQ(all.index, 2U);
  ASSERT_EQ(all.results.size(), 3U);
  for (const Result& result : all.results) EXPECT_EQ(IndexOf(result), 2U);
  EXPECT_EQ(std::get<RecordsAdded>(all.results[0]).records.size(), 2U);
  EXPECT_EQ(std::get<RecordsAdded>(all.results[1]).out_of_order, 1U);

  store_.reset();
  store_ = Must(Store::Open(scratch_.path()));
  EXPECT_EQ(Must(store_->GetIndex()), 2U);
  EXPECT_EQ(Must(store_->GetView("v")).attributes, (Attributes{{"position", "3"}}));
}

TEST_F(Atomics, ARefusalNamesItsPlaceAndUndoesThoseBefore) {
  const AddRecords batch{"t", 0, "s1", {{"a", 2}, {"new", 2}}};
  EXPECT_THAT(Refused({{batch, DropMv{"v"}, DropMv{"v"}}}, Error::kNotFound),
              HasSubstr("operations[2]: dropMv"));
  Must(store_->Commit(AddSegment{"t", 0, "sealed"}));
  EXPECT_THAT(Refused({{batch, RemoveSegment{"t", 0, "seeled"}}}, Error::kNotFound),
              HasSubstr(R"(did you mean "sealed")"));
  EXPECT_THAT(Refused({{batch, DropMv{""}}}, Error::kInvalid), HasSubstr("operations[1]: dropMv"));
}

TEST_F(Atomics, HoldNeitherNothingNorTooMuchNorWhatStandsAlone) {
  Refused({}, Error::kInvalid);
  for (const Operation& alone : std::vector<Operation>{
           Atomic{{DropMv{"v"}}}, Upgrade{}, ConfirmRebuild{.table = "t", .force = "why"}}) {
    EXPECT_THAT(Refused({{DropMv{"v"}, alone}}, Error::kInvalid), HasSubstr("on its own"));
  }
  Atomic most{std::vector<Operation>(kMaxAtomicOperations, SetAttributes{.mv = "v"})};
  Must(store_->Commit(most));
  most.operations.emplace_back(SetAttributes{.mv = "v"});
  Refused(most, Error::kLimit);

  const SetAttributes large{.mv = "v", .set = {{"a", std::string(kMaxTextBytes, 'x')}}};
  Refused({std::vector<Operation>(kMaxOperationBytes / kMaxTextBytes, large)}, Error::kLimit);
}

TEST_F(Atomics, WhatHappensInsideIsCounted) {
  Must(store_->Commit(Atomic{{AddRecords{"t", 0, "s1", {{"a", 2}}}, RemoveSegment{"t", 0, "s1"},
                              OffloadFailure{"t", 0, "s0"}}}));
  EXPECT_EQ(store_->GetCounters().reverted, 1U);
  EXPECT_EQ(store_->GetCounters().offload_failures, 1U);
  EXPECT_EQ(ErrorOf(store_->AdmitQuery({"t"}).status()), Error::kTableFailed);
}

TEST_F(Atomics, AnUnpublishedOneKeepsQueriesFromEveryTableThatItNames) {
  Must(store_->Commit(Atomic{{CreateTable{"u"}, CreateTable{"other"}}}));
  const auto ask = [this](const std::string& table) {
    return ErrorOf(store_->AdmitQuery({table}, Deadline()).status());
  };
  std::optional unpublished = Must(store_->CommitUnpublished(
      Atomic{{AddRecords{"t", 0, "s1", {{"b", 1}}}, AddSegment{"u", 0, "s", {{"b", 1}}},
              SetAttributes{.mv = "v"}}}));
  EXPECT_THAT((std::array{ask("t"), ask("u"), ask("other")}),
              ElementsAre(Error::kTimeout, Error::kTimeout, Error::kNone));
  unpublished.reset();
  EXPECT_THAT((std::array{ask("t"), ask("u")}), testing::Each(Error::kNone));
}

}  // namespace
}  // namespace epochal::test
