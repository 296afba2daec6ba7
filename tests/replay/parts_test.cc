// What waits for a long operation, and what does not. The operation is held up inside its locks.
#include <future>
#include <thread>

#include <gtest/gtest.h>

#include "replay/admission/admission.h"
#include "replay/engine/row_stream.h"
#include "replay/read/live_source.h"
#include "tests/support/simulated_disk.h"

namespace epochal::test {
namespace {

using namespace std::chrono_literals;
using replay::Seen;

// Holds up each operation that mentions "slow" as its segment or view, until it is let go.
class Brake : public replay::Observer {
 public:
  void Applied(const state::Prepared& operation, const state::State& /*after*/) override {
    const schema::Checked& last = operation.checked.steps().back();
    if (last.Name("segment") != "slow" && last.Name("mv") != "slow") return;
    reached_.set_value();
    released_.get_future().wait();
  }

  void AwaitReached() { reached_.get_future().wait(); }
  void Release() { released_.set_value(); }

 private:
  std::promise<void> reached_;
  std::promise<void> released_;
};

class Parts : public testing::Test {
 protected:
  Parts() {
    engine_->Observe(brake_);
    Commit(Upgrade{});
    for (const char* table : {"t", "u"}) {
      Commit(CreateTable{table});
      for (const uint32_t partition : {0, 1}) Commit(StartConsuming{table, partition, "s"});
    }
    Commit(CreateMv{.mv = "v", .base_tables = {"t"}});
    Commit(SyncPartitions{"v", {{"p", {{"t", {"d"}}}}}});
  }

  uint64_t Commit(const Operation& operation, CommitOptions options = {}) {
    return IndexOf(Must(engine_->Commit(schema::Encode(operation), options)));
  }

  // Returns once the last of the operations is held up.
  auto StartSlowly(const std::vector<Operation>& operations, CommitOptions options = {}) {
    auto answers = std::async(std::launch::async, [=, this] {
      return engine_->pipeline().CommitAll(operations, options);
    });
    brake_->AwaitReached();
    return answers;
  }

  // Returns once `call` has had the time to end, and has not.
  template <typename Call>
  static auto Blocked(const Call& call) {
    auto future = std::async(std::launch::async, call);
    EXPECT_EQ(future.wait_for(50ms), std::future_status::timeout);
    return future;
  }

  uint64_t KeysIn(const std::string& table, uint32_t partition) {
    const auto count = [](const auto& found) { return absl::StatusOr<uint64_t>(found->key_count); };
    return Must(replay::LiveSource(*engine_, Seen::kDurable).ReadPartition(table, partition, count))
        .value;
  }

  // Each of these would hang if it waited for partition 0 of "t".
  void UseAllButTheFirstPartition() {
    Commit(AddRecords{"t", 1, "s", {{"a", 1}}});
    EXPECT_EQ(KeysIn("t", 1), 1U);
    Commit(Atomic{{StartConsuming{"t", 2, "s"}, SetAttributes{.table = "t", .set = {{"a", "1"}}}}});
    Commit(DropPartition{"t", 2});
    Commit(AlterTable{.table = "u", .replication = 2});
    Must(admission_.AdmitQuery({"u"}, kNoDeadline));
    Must(admission_.AdmitConsumer("t", 1, kNoDeadline));
    Commit(CreateTable{"new"});
    Commit(DropTable{"new"});
    RowAdded added;
    Must(Must(replay::RowStream::Open(engine_, {"t", 1, "s"}))->Add({"b", 1}, {}, added));
  }

  SimulatedDisk disk_;
  const std::shared_ptr<replay::Engine> engine_ = Must(disk_.OpenStore(/*create=*/true));
  replay::Admission admission_{engine_};
  const std::shared_ptr<Brake> brake_ = std::make_shared<Brake>();
};

TEST_F(Parts, ABusyPartitionHoldsUpOnlyWhatNeedsIt) {
  auto slow = StartSlowly({AddSegment{"t", 0, "slow", {{"a", 1}}}});
  auto read = Blocked([this] { return KeysIn("t", 0); });
  UseAllButTheFirstPartition();
  const uint64_t last = Commit(BaseChange{"t", ChangeKind::kTruncate, {"d"}});
  brake_->Release();
  EXPECT_EQ(IndexOf(Must(slow.get()[0])), last + 1);
  EXPECT_EQ(read.get(), 1U);
}

TEST_F(Parts, ThoseWhoWaitForItHoldUpNobodyEither) {
  auto slow = StartSlowly({AddSegment{"t", 0, "slow", {{"a", 1}}}});
  auto checkpoint = Blocked([this] { return Must(engine_->Checkpoint()); });
  auto query = Blocked([this] { return Must(admission_.AdmitQuery({"u", "t"}, kNoDeadline)); });
  auto alter = Blocked([this] { return Commit(AlterTable{.table = "t", .replication = 3}); });
  UseAllButTheFirstPartition();
  brake_->Release();
  const uint64_t index = IndexOf(Must(slow.get()[0]));
  EXPECT_GE(checkpoint.get(), index);
  EXPECT_GE(query.get().index(), index);
  EXPECT_GT(alter.get(), index);
}

// Some wait for the partition and then want the table, which others have taken meanwhile. This
// hangs if they keep giving way to each other.
TEST_F(Parts, ManyWhoWaitForOneTableAllGetIt) {
  constexpr int kWaiters = 16;
  constexpr int kRounds = 40;
  replay::Parts& parts = engine_->state().parts();
  int turns = 0;  // Under the table's lock.
  for (int round = 0; round < kRounds; ++round) {
    replay::Reach partition({"t", 1});
    replay::Hold slow(parts, partition);
    std::vector<std::jthread> waiters(kWaiters);
    for (int i = 0; i < kWaiters; ++i) {
      waiters[i] = std::jthread([&, i] {
        std::this_thread::sleep_for(i * 700us);
        replay::Reach table({"t", replay::PartName::kTable});
        const replay::Hold hold(parts, table);
        ++turns;
      });
    }
    std::this_thread::sleep_for((1 + round % 8) * 1ms);
    slow.Release();
  }
  EXPECT_EQ(turns, kWaiters * kRounds);
}

TEST_F(Parts, BusyViewsHoldUpNoPartitionAndTheirCausesGetTheFinalIndex) {
  auto slow = StartSlowly({BaseChange{"t", ChangeKind::kTruncate, {"d"}}, DropMv{"absent"},
                           TakeSnapshot{"u"}, CreateMv{"slow"}},
                          {.keep_going = true});
  const uint64_t last = Commit(AddRecords{"t", 0, "s", {{"a", 1}}});
  brake_->Release();
  const std::vector<absl::StatusOr<Result>> answers = slow.get();
  EXPECT_EQ(IndexOf(Must(answers[0])), last + 1);
  EXPECT_EQ(std::get<SnapshotTaken>(Must(answers[2])).snapshot->index, last + 2);
  EXPECT_EQ(IndexOf(Must(answers[3])), last + 3);
  EXPECT_EQ(Dump(Must(engine_->CopyState())),
            Dump(Must(replay::Recover(disk_, disk_.store())).state));
}

TEST_F(Parts, AConditionalCommitKeepsTheNextIndexAndHoldsUpNoRead) {
  const uint64_t index = Must(engine_->Index());
  auto slow = StartSlowly({AddSegment{"t", 0, "slow"}}, {.if_index = index});
  auto other = Blocked([this] { return Commit(AddRecords{"u", 0, "s", {{"a", 1}}}); });
  EXPECT_EQ(KeysIn("t", 1), 0U);
  brake_->Release();
  EXPECT_EQ(IndexOf(Must(slow.get()[0])), index + 1);
  EXPECT_EQ(other.get(), index + 2);
}

TEST_F(Parts, NamesThatAreNotFoundLeaveNothingBehind) {
  const size_t before = engine_->state().parts().Below({}).size();
  Commit(Atomic{{CreateTable{"brief"}, StartConsuming{"brief", 7, "s"}}});
  Commit(DropTable{"brief"});
  for (const Operation& refused : std::vector<Operation>{Rewind{"absent"}, Rewind{"t", 9}}) {
    EXPECT_EQ(ErrorOf(engine_->Commit(schema::Encode(refused), {}).status()), Error::kNotFound);
  }
  EXPECT_EQ(ErrorOf(admission_.AdmitQuery({"absent"}, kNoDeadline).status()), Error::kNotFound);
  EXPECT_EQ(engine_->state().parts().Below({}).size(), before);
}

}  // namespace
}  // namespace epochal::test
