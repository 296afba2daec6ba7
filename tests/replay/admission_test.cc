// The gates of epochal/admission.h. Each race is forced: a test goes on once the other thread
// waits.
#include "replay/admission/admission.h"

#include <future>
#include <set>
#include <thread>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "epochal/store.h"
#include "tests/support/simulated_disk.h"

namespace epochal::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr Deadline kAtOnce;

absl::Status Fails() { return absl::InternalError("disk \xff"); }
absl::Status Succeeds() { return absl::OkStatus(); }

// Such as "s0:1 s0(outgoing):2".
std::string DocsOf(const Query& query, const std::string& table = "t") {
  std::string text;
  for (const QuerySegment& segment : query.Segments(table)) {
    for (const uint32_t doc : segment.QueryableDocs()) {
      text += fmt::format("{}{}{}:{}", text.empty() ? "" : " ", segment.name(),
                          segment.outgoing() ? "(outgoing)" : "", doc);
    }
  }
  return text;
}

class Admission : public testing::Test {
 protected:
  Admission() {
    for (const char* table : {"t", "u"}) {
      Commit(CreateTable{table});
      Commit(AddSegment{table, 0, "s0", {{"a", 1}, {"b", 1}, {"c", 1, true}}});
      Commit(StartConsuming{table, 0, "s1"});
    }
  }

  template <typename Op>
  uint64_t Commit(const Op& operation) {
    return Must(engine_->CommitTyped(operation)).index;
  }

  Error Consume(uint32_t partition = 0) {
    return ErrorOf(gates_.AdmitConsumer("t", partition, kAtOnce).status());
  }
  Error Ask(const Names& tables = {"t"}) {
    return ErrorOf(gates_.AdmitQuery(tables, kAtOnce).status());
  }
  Query Admit() { return Must(gates_.AdmitQuery({"t"}, kAtOnce)); }
  ConsumerPermit Permit() { return Must(gates_.AdmitConsumer("t", 0, kAtOnce)); }

  // Returns once `call` waits, on another thread.
  template <typename Call>
  auto Waiting(const Call& call) -> std::future<decltype(call())> {
    const size_t before = gates_.waiting();
    auto future = std::async(std::launch::async, call);
    while (gates_.waiting() == before) std::this_thread::yield();
    return future;
  }
  std::future<absl::StatusOr<ConsumerPermit>> WaitingConsumer() {
    return Waiting([this] { return gates_.AdmitConsumer("t", 0, kNoDeadline); });
  }

  void Rebuild() {
    Commit(RebuildTable{"t"});
    Commit(ConfirmRebuild{.table = "t", .force = "a test"});
  }

  Health HealthOf() { return Must(state::FindTable(StateOf(*engine_), "t"))->health; }

  SimulatedDisk disk_;
  std::shared_ptr<replay::Engine> engine_ = Must(
      replay::Engine::Open(disk_.store(), replay::Engine::Mode::kCreate,
                           {.auto_checkpoint = false, .logger = [](Severity, std::string_view) {}},
                           disk_.environment()));
  replay::Admission gates_{engine_};
};

TEST_F(Admission, APartitionHasOneConsumerAndTheyTakeTurns) {
  ConsumerPermit first = Permit();
  EXPECT_EQ(Consume(), Error::kTimeout);
  EXPECT_EQ(Consume(1), Error::kNone);
  auto second = WaitingConsumer();
  auto third = WaitingConsumer();
  first.Release();
  ConsumerPermit held = Must(second.get());
  EXPECT_EQ(gates_.waiting(), 1U);
  Must(held.OffloadAndRelease("s1", Succeeds));
  EXPECT_FALSE(held.held());
  Must(third.get());
  EXPECT_EQ(Consume(), Error::kNone);
  EXPECT_EQ(ErrorOf(gates_.AdmitConsumer("typo", 0, kNoDeadline).status()), Error::kNotFound);
}

TEST_F(Admission, AFailedTableRefusesWithoutAWait) {
  const ConsumerPermit permit = Permit();
  Commit(OffloadFailure{"t", 5, "elsewhere"});
  EXPECT_EQ(ErrorOf(gates_.AdmitConsumer("t", 0, kNoDeadline).status()), Error::kTableFailed);
  Commit(RebuildTable{"t"});
  EXPECT_EQ(Consume(1), Error::kTableFailed);
  EXPECT_EQ(Ask(), Error::kTableFailed);
}

TEST_F(Admission, AFailureIsDurableBeforeThePermitMovesOn) {
  ConsumerPermit permit = Permit();
  auto waiter = WaitingConsumer();
  size_t waiting_at_sync = 0;
  disk_.SetHook([&](const Step& step) {
    if (step.call == "Sync") waiting_at_sync = gates_.waiting();
    return 0;
  });
  EXPECT_EQ(permit.OffloadAndRelease("s1", Fails), Fails());
  EXPECT_EQ(ErrorOf(waiter.get().status()), Error::kTableFailed);
  disk_.SetHook(nullptr);
  EXPECT_EQ(waiting_at_sync, 1U);

  Must(gates_.RunOffload({"t", 0, "s1"}, Succeeds));
  EXPECT_EQ(HealthOf(), Health::kFailed) << "a repeated offload healed it";
  Rebuild();
  EXPECT_EQ(Consume(), Error::kNone) << "the waiter kept the permit";
}

TEST_F(Admission, AWaiterFromBeforeAFailureIsRejectedEvenAfterARebuild) {
  ConsumerPermit permit = Permit();
  auto early = WaitingConsumer();
  Commit(OffloadFailure{"t", 0, "s0"});
  Rebuild();
  auto late = WaitingConsumer();
  permit.Release();
  EXPECT_EQ(ErrorOf(early.get().status()), Error::kTableFailed);
  Must(late.get());
}

TEST_F(Admission, AnOffloadThatThrowsHasFailed) {
  EXPECT_THROW(Permit()
                   .OffloadAndRelease("s1", []() -> absl::Status { throw std::range_error(""); })
                   .IgnoreError(),
               std::range_error);
  EXPECT_EQ(HealthOf(), Health::kFailed);
}

TEST_F(Admission, StaysShutIfTheFailureCannotBeCommitted) {
  ConsumerPermit permit = Permit();
  auto waiter = WaitingConsumer();
  disk_.SetHook([](const Step& step) { return step.takes_space ? ENOSPC : 0; });
  while (engine_->CommitTyped(AlterTable{"u"}).ok()) continue;
  EXPECT_EQ(permit.OffloadAndRelease("s1", Fails), Fails());
  EXPECT_EQ(ErrorOf(waiter.get().status()), Error::kTableFailed);
  EXPECT_EQ(HealthOf(), Health::kHealthy);
  EXPECT_EQ(Consume(1), Error::kTableFailed);
  EXPECT_EQ(Ask(), Error::kTableFailed);
  EXPECT_EQ(Ask({"u"}), Error::kNone);

  disk_.SetHook(nullptr);
  EXPECT_EQ(Consume(), Error::kTableFailed);
  EXPECT_EQ(HealthOf(), Health::kFailed) << "the mark was not made up for";
  Rebuild();
  EXPECT_EQ(Consume(), Error::kNone);
}

TEST_F(Admission, ClosingCommitsAFailureThatWasLeftOver) {
  disk_.SetHook([](const Step& step) { return step.takes_space ? ENOSPC : 0; });
  while (engine_->CommitTyped(AlterTable{"u"}).ok()) continue;
  EXPECT_EQ(gates_.RunOffload({"t", UINT32_MAX, ""}, Fails), Fails());
  disk_.SetHook(nullptr);
  Must(engine_->Close());
  EXPECT_EQ(Must(state::FindTable(Must(replay::Recover(disk_, disk_.store())).state, "t"))
                ->failed_segment,
            "(unnamed)");
}

TEST_F(Admission, ClosingSaysIfItCannotCommitAFailure) {
  disk_.SetHook([](const Step& step) { return step.takes_space ? ENOSPC : 0; });
  while (engine_->CommitTyped(AlterTable{"u"}).ok()) continue;
  EXPECT_EQ(gates_.RunOffload({"t", 0, "s"}, Fails), Fails());
  EXPECT_THAT(std::string(MessageOf(engine_->Close())), HasSubstr("a restart would forget"));
  disk_.SetHook(nullptr);
}

TEST_F(Admission, TheFailureOfADroppedTableDoesNotShutItsSuccessor) {
  Commit(DropTable{"t"});
  EXPECT_EQ(gates_.RunOffload({"t", 0, "s1"}, Fails), Fails());
  Commit(CreateTable{"t"});
  EXPECT_EQ(Consume(), Error::kNone);
}

TEST_F(Admission, AWaitingQueryNeverSeesABatchThatWasTakenBack) {
  Commit(CreateTable{.table = "r", .rewindable = true});
  Commit(StartConsuming{"r", 0, "s"});
  const auto query_across = [this](const Operation& retraction) {
    std::optional hold = gates_.HoldBack("r");
    Commit(AddRecords{"r", 0, "s", {{"a", 1}}});
    auto query = Waiting([this] { return gates_.AdmitQuery({"r"}, kNoDeadline); });
    Must(engine_->Commit(schema::Encode(retraction), {}));
    hold.reset();
    return query.get();
  };
  EXPECT_EQ(DocsOf(Must(query_across(Rewind{"r"})), "r"), "");
  const Atomic start_again{{DropPartition{"r"}, StartConsuming{"r", 0, "s"}}};
  EXPECT_EQ(DocsOf(Must(query_across(start_again)), "r"), "");
  EXPECT_EQ(ErrorOf(query_across(OffloadFailure{"r", 0, "s"}).status()), Error::kTableFailed);
}

TEST_F(Admission, AQueryWhoseBatchWasTakenBackDoesNotStartAgainAfterItsDeadline) {
  Commit(CreateTable{.table = "r", .rewindable = true});
  Commit(StartConsuming{"r", 0, "s"});
  // The query waits for this commit's sync, which is held up until a rewind has been applied.
  std::array steps = {
      engine_->pipeline().Prepare(schema::Encode(AddRecords{"r", 0, "s", {{"a", 1}}})),
      engine_->pipeline().Prepare(schema::Encode(Rewind{"r"}))};
  engine_->pipeline().Submit(std::span(steps).first(1), {});
  bool rewound = false;
  disk_.SetHook([&](const Step& step) {
    if (step.call == "Sync" && !std::exchange(rewound, true))
      engine_->pipeline().Submit(std::span(steps).last(1), {});
    return 0;
  });
  EXPECT_EQ(Ask({"r"}), Error::kTimeout);
  disk_.SetHook(nullptr);
  EXPECT_EQ(Ask({"r"}), Error::kNone);
}

TEST_F(Admission, AQuerySeesEachLiveKeyOnceAndNothingLater) {
  const Query before = Admit();
  Commit(ReplaceSegment{"t", 0, "s0", {{"b", 1}}, true});
  const Query during = Admit();
  Commit(AddRecords{"t", 0, "s1", {{"a", 2}, {"c", 2}}});
  Commit(ContinueSegment{"t", 0, "s0"});
  const Query after = Admit();
  Commit(OffloadFailure{"t", 0, "s0"});
  Commit(DropTable{"t"});
  EXPECT_EQ(DocsOf(before), "s0:0 s0:1");
  EXPECT_EQ(DocsOf(during), "s0(outgoing):0 s0:0");
  EXPECT_EQ(DocsOf(after), "s0:0 s1:0 s1:1");
  EXPECT_EQ(before.Segments("t")[0].info().queryable_doc_count,
            before.Segments("t")[0].QueryableDocs().size());
  EXPECT_TRUE(before.Segments("t")[0].IsQueryable(1));
  EXPECT_FALSE(before.Segments("t")[0].IsQueryable(2));
  EXPECT_EQ(DocsOf(before, "u"), "");
}

TEST_F(Admission, AQueryWaitsForTheRowsOfWhatItSeesAndForNoOthers) {
  std::optional first = gates_.HoldBack("t");
  Commit(AddRecords{"t", 0, "s1", {{"a", 2}}});
  EXPECT_EQ(Ask(), Error::kTimeout);
  EXPECT_EQ(Ask({"u"}), Error::kNone);
  auto query = Waiting([this] { return gates_.AdmitQuery({"u", "t"}, kNoDeadline); });
  const auto second = gates_.HoldBack("t");
  Commit(AddRecords{"t", 0, "s1", {{"b", 2}}});
  first.reset();
  EXPECT_EQ(DocsOf(Must(query.get())), "s0:1 s1:0");
}

TEST_F(Admission, ARefusedOrLateQueryKeepsNoReference) {
  Commit(OffloadFailure{"u", 0, "s0"});
  EXPECT_EQ(Ask({"t", "u"}), Error::kTableFailed);
  EXPECT_EQ(Ask({"t", "typo"}), Error::kNotFound);
  const auto hold = gates_.HoldBack("t");
  EXPECT_EQ(Ask({"t", "t"}), Error::kTimeout);
  bool gone = false;
  gates_.WhenUnreferenced("t", Commit(RemoveSegment{"t", 0, "s0"}), [&gone] { gone = true; });
  EXPECT_TRUE(gone);
}

TEST_F(Admission, TheLastQueryThatHadASegmentReportsItGone) {
  std::optional first = Admit();
  std::optional copy = first;
  std::optional second = Admit();
  const uint64_t removal = Commit(RemoveSegment{"t", 0, "s0"});
  const Query later = Admit();
  int calls = 0;
  gates_.WhenUnreferenced("t", removal, [&] { calls += Ask() == Error::kNone ? 1 : 100; });
  first.reset();
  second.reset();
  EXPECT_EQ(calls, 0);
  copy.reset();
  EXPECT_EQ(calls, 1);
}

TEST_F(Admission, AQueryMakesTheNextBatchCopyOnlyTheBitmapsThatItChanges) {
  Commit(AddSegment{"t", 0, "untouched", {{"z", 1}}});
  const auto addresses = [this] {
    const state::State state = StateOf(*engine_);
    const state::Partition& partition = **Must(state::FindTable(state, "t"))->partitions.Find(0U);
    return std::array<const void*, 3>{
        partition.keys.pages()[0], &partition.segments[Must(FindSegment(partition, "untouched"))],
        &partition.segments[Must(FindSegment(partition, "s0"))]};
  };
  const auto before = addresses();
  const Query query = Admit();
  Commit(AddRecords{"t", 0, "s1", {{"a", 2}}});
  EXPECT_THAT(addresses(), ElementsAre(before[0], before[1], testing::Ne(before[2])));
}

// Rows are plain memory here, so ThreadSanitizer sees any that a query reads too early.
TEST(AdmissionThroughTheStore, QueriesBesideConsumersFindEveryKeyOnceWithItsRowStored) {
  constexpr int kKeys = 8;
  constexpr int kBatches = 150;
  const replay::Scratch scratch;
  const auto store = Must(Store::Create(scratch.path()));
  Must(store->Commit(CreateTable{"t"}));
  std::vector<std::vector<int>> rows(2, std::vector<int>(kKeys + kBatches, -1));
  const auto add = [&](uint32_t partition, int key, int64_t value) {
    const auto batch = Must(
        store->CommitUnpublished(AddRecords{"t", partition, "s", {{std::to_string(key), value}}}));
    std::this_thread::yield();
    rows[partition][batch.result().records[0].doc.value()] = key;
  };
  for (uint32_t partition = 0; partition < 2; ++partition) {
    Must(store->Commit(StartConsuming{"t", partition, "s"}));
    for (int key = 0; key < kKeys; ++key) add(partition, key, 0);
  }
  std::atomic<int> consumers = 2;
  const auto consume = [&](uint32_t partition) {
    const ConsumerPermit permit = Must(store->AdmitConsumer("t", partition, kNoDeadline));
    for (int i = 0; i < kBatches; ++i) add(partition, i * 3 % kKeys, i);
    --consumers;
  };
  const std::jthread first(consume, 0);
  const std::jthread second(consume, 1);
  while (consumers > 0) {
    const Query query = Must(store->AdmitQuery({"t"}));
    for (const QuerySegment& segment : query.Segments("t")) {
      std::multiset<int> keys;
      for (const uint32_t doc : segment.QueryableDocs())
        keys.insert(rows[segment.partition()][doc]);
      ASSERT_THAT(keys, ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
    }
  }
}

TEST(AdmissionThroughTheStore, ABatchTellsWhatBecameOfEachRecord) {
  const replay::Scratch scratch;
  const auto store = Must(Store::Create(scratch.path()));
  Must(store->Commit(CreateTable{
      .table = "t", .comparison_type = ComparisonType::kString, .drop_out_of_order = true}));
  Must(store->Commit(AddSegment{"t", 0, "s0", {{"x", "b"}, {"a", "b", true}}}));
  Must(store->Commit(StartConsuming{"t", 0, "s1"}));
  const std::vector<RecordOutcome> outcomes =
      Must(store->Commit(
               AddRecords{"t", 0, "s1", {{"new", "a"}, {"a", "a"}, {"a", "c"}, {"a", "d"}}}))
          .records;
  const auto is = [](std::optional<uint32_t> doc, bool won,
                     const std::optional<KeyLocation>& displaced) {
    return testing::FieldsAre(doc, won, displaced);
  };
  EXPECT_THAT(outcomes, ElementsAre(is(0, true, {}), is({}, false, {}),
                                    is(1, true, KeyLocation{"s0", 1, "b", true}),
                                    is(2, true, KeyLocation{"s1", 1, "c"})));
  EXPECT_THAT(Must(store->GetValidDocs("t", 0, "s0")), ElementsAre(0));
  EXPECT_THAT(Must(store->GetDocsToReload("t", 0, "s0")), ElementsAre(0, 1));
}

TEST(AdmissionThroughTheStore, EventsAreLoggedAndCounted) {
  const replay::Scratch scratch;
  std::vector<std::string> log;
  const auto logger = [&log](Severity severity, std::string_view message) {
    if (severity != Severity::kInfo) log.emplace_back(message);
  };
  auto store = Must(Store::Create(scratch.path(), {.logger = logger}));
  const std::vector<Operation> operations = {
      CreateTable{.table = "t",
                  .upsert = UpsertMode::kPartial,
                  .consistency = Consistency::kProtected,
                  .parallel = Parallel::kAllowAlways},
      AddSegment{"t", 0, "s0", {{"a", 1}, {"b", 1}, {"c", 1}}},
      StartConsuming{"t", 0, "s1"},
      AddRecords{"t", 0, "s1", {{"a", 2}}},
      Rewind{"t"},
      AddRecords{"t", 0, "s1", {{"a", 2}, {"b", 2}, {"c", 2}}},
      StopConsuming{"t", 0, "s1", Next::kDownload},
      StartConsuming{"t", 0, "s2"},
      AddRecords{"t", 0, "s2", {{"c", 3}}},
      ReplaceSegment{"t", 0, "s1"},
      AlterTable{"t", Consistency::kUnsafe},
      RemoveSegment{"t", 0, "s2"}};
  Must(store->CommitAll(operations).back());
  EXPECT_EQ(store->RunOffload("t", 0, "s0", Fails), Fails());
  EXPECT_THAT(store->GetCounters(), testing::FieldsAre(2, 2, 1));
  EXPECT_THAT(log, ElementsAre(HasSubstr("\"s2\": 1 of its records met"),
                               HasSubstr("\"s1\": 2 of its keys went back"),
                               HasSubstr("\"s2\": 1 of its keys had an earlier row"),
                               HasSubstr("the offload failed with \"disk")));
  store.reset();
  const PartitionInfo partition = Must(Must(Store::Open(scratch.path()))->GetPartition("t", 0));
  EXPECT_EQ(partition.reverted, 2U);
  EXPECT_EQ(partition.inconsistent, 2U);
}

}  // namespace
}  // namespace epochal::test
