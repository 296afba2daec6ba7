// When provisional commits become durable, and who may see them before. No flush comes by itself
// unless a test shortens the delay.
#include <future>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "epochal/store.h"
#include "replay/directory/scratch.h"
#include "replay/engine/row_stream.h"
#include "replay/recovery/recover.h"
#include "tests/support/servers/servers.h"
#include "tests/support/simulated_disk.h"

namespace epochal::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

class ProvisionalCommits : public testing::Test {
 protected:
  void Open(const Options& options = {.flush_delay = 1h}) {
    store_ = Must(Store::Create(scratch_.path(), options));
    const Atomic setup{{CreateTable{.table = "t", .upsert = UpsertMode::kPartial}, CreateMv{"v"},
                        AddSegment{"t", 0, "sealed", {{"a", 0}}}, StartConsuming{"t", 0, "s"},
                        StartConsuming{"t", 1, "s"}}};
    Must(store_->Commit(setup));
  }

  uint64_t Add(const std::string& key) {
    return Must(store_->provisional().Commit(AddRecords{"t", 0, "s", {{key, 1}}})).index();
  }

  // What a restart would find.
  uint64_t Stored() { return Must(replay::Recover(journal::Disk(), scratch_.path())).state.index; }

  const replay::Scratch scratch_;
  std::unique_ptr<Store> store_;
};

TEST_F(ProvisionalCommits, AreAnsweredAndReadBeforeTheyAreWritten) {
  Open();
  ProvisionalStore& ahead = store_->provisional();
  const Provisional<RecordsAdded> added = Must(ahead.Commit(AddRecords{"t", 0, "s", {{"a", 1}}}));
  EXPECT_EQ(added.index(), 2U);
  EXPECT_EQ(added.result().records[0].displaced.value().segment, "sealed");
  EXPECT_EQ(Must(ahead.FindKey("t", 0, "a")).value().segment, "s");
  EXPECT_EQ(Must(ahead.AdmitQuery({"t"})).index(), 2U);
  EXPECT_EQ(Must(ahead.GetIndex()), 2U);
  EXPECT_EQ(ErrorOf(ahead.Commit(DropMv{"v"}, {.if_index = 1}).status()), Error::kStale);
  EXPECT_EQ(Stored(), 1U);
  Must(store_->AwaitDurable(2));
  EXPECT_EQ(Stored(), 2U);
  EXPECT_EQ(ErrorOf(store_->AwaitDurable(3)), Error::kInvalid);
}

TEST_F(ProvisionalCommits, DoNotDelayTheDurableReadsOfOtherParts) {
  Open();
  Add("b");
  Must(store_->GetPartition("t", 1));
  Must(store_->GetView("v"));
  Must(store_->GetTable("t"));
  Must(store_->ListTables());
  EXPECT_EQ(Must(store_->GetIndex()), 1U);
  EXPECT_EQ(Stored(), 1U);
}

TEST_F(ProvisionalCommits, AreDurableOnceAnythingElseHasShownThem) {
  Open();
  Store& store = *store_;
  const std::vector<std::pair<Operation, std::function<void()>>> cases = {
      {AddRecords{"t", 0, "s", {{"b", 1}}}, [&] { Must(store.FindKey("t", 0, "b")); }},
      {AddRecords{"t", 1, "s", {{"b", 1}}}, [&] { Must(store.AdmitQuery({"t"})); }},
      {AddRecords{"t", 1, "s", {{"c", 1}}}, [&] { Must(store.GetStateHash()); }},
      {StopConsuming{"t", 1, "s"},
       [&] {
         EXPECT_FALSE(store.Commit(StopConsuming{"t", 1, "s"}).ok());
       }},
      {DropPartition{"t", 1}, [&] { EXPECT_FALSE(store.GetPartition("t", 1).ok()); }},
      {StartConsuming{"t", 2, "s"}, [&] { Must(store.GetTable("t")); }},
      {DropPartition{"t", 2}, [&] { Must(store.AdmitQuery({"t"})); }},
      {SetAttributes{.table = "t", .set = {{"a", "1"}}}, [&] { Must(store.GetTable("t")); }},
      {CreateMv{"w"}, [&] { Must(store.ListViews()); }},
      {CreateTable{"u"}, [&] { Must(store.ListTables()); }},
      {DropTable{"u"}, [&] { EXPECT_FALSE(store.Commit(Rewind{"u"}).ok()); }},
      {CreateMv{"x"}, [&] { EXPECT_FALSE(store.Commit(Rewind{"t"}, {.if_index = 0}).ok()); }},
      {DropTable{"t"}, [&] { EXPECT_FALSE(store.FindKey("t", 0, "b").ok()); }}};
  for (const auto& [operation, show] : cases) {
    const uint64_t index = std::visit(
        [&store](const auto& op) { return Must(store.provisional().Commit(op)).index(); },
        operation);
    EXPECT_EQ(Stored(), index - 1);
    show();
    ASSERT_EQ(Stored(), index);
  }
}

TEST_F(ProvisionalCommits, AreFlushedWithoutBeingAskedFor) {
  Open({});
  const uint64_t index = Add("b");
  tools::WaitUntil("the flush", [&] { return Must(store_->GetIndex()) == index; });
  std::promise<absl::Status> told;
  Must(
      store_->WhenDurable(Add("c"), [&](const absl::Status& durable) { told.set_value(durable); }));
  Must(told.get_future().get());
  EXPECT_EQ(Stored(), index + 1);
}

TEST_F(ProvisionalCommits, AreFlushedAndToldOfByClose) {
  Open();
  std::vector<uint64_t> told;
  for (const uint64_t index : {Add("b"), Add("c"), uint64_t{1}}) {
    Must(store_->WhenDurable(index, [&told, index](const absl::Status& durable) {
      told.push_back(durable.ok() ? index : 0);
    }));
  }
  EXPECT_THAT(told, ElementsAre(1));
  Must(store_->Close());
  EXPECT_THAT(told, ElementsAre(1, 2, 3));
  EXPECT_EQ(Stored(), 3U);
}

TEST_F(ProvisionalCommits, WaitOnceTooMuchIsQueued) {
  constexpr uint64_t kBound = 100'000;
  Open({.flush_delay = 1h, .max_queued_bytes = kBound});
  RowWriter rows = Must(store_->provisional().OpenRowWriter("t", 1, "s"));
  const std::string key(1000, 'k');
  for (int i = 0; i < 1000; ++i) {
    const uint64_t index = i < 500 ? Add(key) : Must(rows.Add({key, i})).index();
    ASSERT_LE((index - Must(store_->GetIndex())) * key.size(), kBound + 2 * journal::kBlockBytes);
  }
}

TEST_F(ProvisionalCommits, AreCountedAndLoggedOnceDurableThoughNobodyWaits) {
  std::atomic<int> warnings = 0;
  Open({.logger = [&](Severity severity, std::string_view) {
    warnings += severity == Severity::kWarning ? 1 : 0;
  }});
  Must(store_->Commit(AlterTable{.table = "t", .parallel = Parallel::kAllowAlways}));
  Add("a");
  ProvisionalStore& ahead = store_->provisional();
  Must(ahead.Commit(StopConsuming{"t", 0, "s", Next::kDownload}));
  Must(ahead.Commit(StartConsuming{"t", 0, "next"}));
  Must(Must(ahead.OpenRowWriter("t", 0, "next")).Add({"a", 2}));
  Must(ahead.Commit(RemoveSegment{"t", 0, "next"}));
  tools::WaitUntil("two warnings", [&] { return warnings == 2; });
  EXPECT_THAT(store_->GetCounters(), testing::FieldsAre(1, 1, 0));
}

TEST_F(ProvisionalCommits, LetNoRowsBeDeletedBeforeTheyAreDurable) {
  Open({.flush_delay = std::chrono::microseconds::max()});
  const uint64_t index =
      Must(store_->provisional().Commit(RemoveSegment{"t", 0, "sealed"})).index();
  uint64_t stored = 0;
  store_->WhenUnreferenced("t", index, [&] { stored = Stored(); });
  EXPECT_EQ(stored, index);
}

TEST(ProvisionalFlush, GoesOnAfterACheckpointThatFailedAtAnyStep) {
  for (int failing = 0, steps = 1; failing < steps; ++failing) {
    SimulatedDisk disk;
    const std::shared_ptr<replay::Engine> engine = Must(disk.OpenStore(/*create=*/true));
    Must(engine->CommitTyped(CreateTable{"t"}));
    Must(engine->CommitTyped(StartConsuming{"t", 0, "s"}));
    const auto rows = Must(replay::RowStream::Open(engine, {"t", 0, "s"}));
    RowAdded added;
    for (int64_t value = 0; value < 2; ++value) {  // After the second it has room to spare.
      Must(rows->Add({"k", value}, {}, added));
      Must(engine->flusher().Await(added.index));
    }
    steps = 0;
    disk.SetHook([&](const Step& /*step*/) { return steps++ == failing ? EMFILE : 0; });
    engine->Checkpoint().IgnoreError();
    disk.SetHook([](const Step& /*step*/) { return 0; });
    Must(rows->Add({"k", 2}, {}, added));
    EXPECT_EQ(engine->flusher().Await(added.index), absl::OkStatus()) << failing;
    EXPECT_EQ(Must(replay::Recover(disk, disk.store())).state.index, added.index) << failing;
  }
}

TEST(ProvisionalFlush, ThatFailsStopsTheStoreAndTellsWhatMayBeStored) {
  SimulatedDisk disk;
  const auto engine = Must(disk.OpenStore(/*create=*/true));
  Must(engine->pipeline().CommitProvisionally(schema::Encode(CreateMv{"v"}), {}));
  absl::Status told;
  engine->flusher().When(1, [&told](const absl::Status& durable) { told = durable; });
  disk.SetHook([](const Step& step) { return step.call == "Sync" ? EIO : 0; });
  disk.timers().Advance(Options().flush_delay);
  EXPECT_EQ(ErrorOf(told), Error::kUnknown);
  EXPECT_EQ(ReasonOf(engine->Health()), Reason::kStopped);
  EXPECT_FALSE(engine->Index(replay::Seen::kProvisional).ok());
}

}  // namespace
}  // namespace epochal::test
