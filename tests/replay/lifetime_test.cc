// What outlives its store. AddressSanitizer and ThreadSanitizer watch these in CI.
#include <future>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "epochal/store.h"
#include "replay/memory/slab_memory.h"
#include "tests/support/simulated_disk.h"

namespace epochal::test {
namespace {

static_assert(std::is_move_constructible_v<replay::Pending> &&
              !std::is_copy_constructible_v<replay::Pending>);

class Lifetimes : public testing::Test {
 protected:
  Lifetimes() {
    Must(store_->Commit(CreateTable{"t"}));
    Must(store_->Commit(StartConsuming{"t", 0, "s"}));
    Must(store_->Commit(CreateMv{.mv = "v", .base_tables = {"a"}}));
  }

  RunningRefresh Start() {
    return Must(store_->StartRefresh({"v", "task"}, [] {
      return PartitionSources{{"p", {{"a", {"d"}}}}};
    }));
  }

  std::atomic<int> logged_ = 0;
  const replay::Scratch scratch_;
  std::unique_ptr<Store> store_ = Must(Store::Create(
      scratch_.path(), {.logger = [this](Severity, std::string_view) { ++logged_; }}));
};

TEST_F(Lifetimes, EveryGuardCanOutliveItsStore) {
  RunningRefresh refresh = Start();
  ConsumerPermit permit = Must(store_->AdmitConsumer("t", 0, kNoDeadline));
  Must(store_->Commit(AddRecords{"t", 0, "s", NumberedRecords(0, 2)}));
  std::optional query = Must(store_->AdmitQuery({"t"}));
  auto unpublished =
      Must(store_->CommitUnpublished(AddRecords{"t", 0, "s", NumberedRecords(2, 1)}));
  const BaseChangeGuard change = Must(store_->BeginBaseChange(BaseChange{"b"}));
  bool unreferenced = false;
  store_->WhenUnreferenced("t", UINT64_MAX, [&unreferenced] { unreferenced = true; });

  store_.reset();
  logged_ = 0;
  const auto reopened = Must(Store::Open(scratch_.path()));  // No guard keeps the directory locked.
  EXPECT_THAT(query->Segments("t").at(0).QueryableDocs(), testing::ElementsAre(0, 1));
  query.reset();
  EXPECT_TRUE(unreferenced);
  unpublished.Publish();
  EXPECT_EQ(ErrorOf(refresh.Rebuild({"p"}, {}).status()), Error::kRefused);
  EXPECT_EQ(ErrorOf(refresh.Finish().status()), Error::kRefused);
  const absl::Status failure = absl::InternalError("no disk");
  EXPECT_EQ(permit.OffloadAndRelease("s", [&failure] { return absl::Status(failure); }), failure);
  EXPECT_EQ(Must(reopened->GetTable("t")).health, Health::kHealthy);
  EXPECT_EQ(logged_, 0) << "the logger may be gone too";
}

TEST_F(Lifetimes, AStoreCanGoWhileAnotherThreadWorksOnItsRefresh) {
  RunningRefresh refresh = Start();
  std::promise<void> begun;
  auto last = std::async(std::launch::async, [&] {
    absl::Status status = refresh.Rebuild({"p"}, {}).status();
    begun.set_value();
    while (status.ok()) status = refresh.Rebuild({"p"}, {}).status();
    return status;
  });
  begun.get_future().wait();
  store_.reset();
  Must(Store::Open(scratch_.path()));
  EXPECT_EQ(ErrorOf(last.get()), Error::kRefused);
}

TEST_F(Lifetimes, EachStoreHasItsOwnPageMemoryWhichGoesWithTheLastCopyOfItsState) {
  store_.reset();
  auto engine = Must(replay::Engine::Open(scratch_.path(), replay::Engine::Mode::kOpen, {}));
  Must(engine->CommitTyped(AddRecords{"t", 0, "s", NumberedRecords(0, 10'000)}));
  state::Cow<state::Table> table = *StateOf(*engine).tables.Find("t");
  const std::weak_ptr<replay::SlabMemory> memory = replay::SlabMemory::Of(StateOf(*engine));
  EXPECT_GT(memory.lock()->pages_in_use(), 0U);
  SimulatedDisk other;
  EXPECT_EQ(
      replay::SlabMemory::Of(StateOf(*Must(other.OpenStore(/*create=*/true))))->pages_in_use(), 0U);

  engine.reset();
  EXPECT_TRUE(state::FindKey(**table->partitions.Find(0U), "key 9999"));
  table = {};
  EXPECT_TRUE(memory.expired());
}

}  // namespace
}  // namespace epochal::test
