// Free-running threads on real files. ThreadSanitizer watches these in CI.
#include <atomic>
#include <future>

#include <gtest/gtest.h>

#include "epochal/store.h"
#include "replay/admin/verify.h"
#include "replay/directory/scratch.h"
#include "tests/support/basics.h"

namespace epochal::test {
namespace {

constexpr int kWriters = 4;
constexpr int kRounds = 60;
constexpr int kBatch = 200;

std::future<void> Start(const std::function<void()>& work) {
  return std::async(std::launch::async, work);
}

// Each round adds new keys and overwrites those of the round before.
void Write(Store& store, int writer) {
  const std::string name = std::to_string(writer);
  for (int round = 1; round <= kRounds; ++round) {
    AddRecords batch{.table = "t", .partition = writer % 2U, .segment = "s"};
    for (int i = 0; i < kBatch; ++i) {
      batch.records.Add({name + "-" + std::to_string(round * kBatch / 2 + i), round});
    }
    Must(store.Commit(batch));
    const Epochs epochs{0, static_cast<uint64_t>(round)};
    Must(store.Commit(AlterPartitionStates{
        "v", PartitionStates{{name + "a", epochs}, {name + "b", epochs}}, true}));
  }
}

void Read(Store& store) {
  const ViewInfo view = Must(store.GetView("v"));
  for (size_t i = 0; i < view.partitions.size(); i += 2) {
    ASSERT_EQ(view.partitions[i].epochs, view.partitions.at(i + 1).epochs) << "half an operation";
  }
  ASSERT_EQ(Must(store.GetValidDocs("t", 0, "s")).size() % (kBatch / 2), 0U);
  ASSERT_EQ(Must(store.GetDigest("t", 1)).entries % (kBatch / 2), 0U);
  Must(store.FindKey("t", 0, "0-150"));
  Must(store.GetStateHash());
}

TEST(Concurrency, WritersReadersAndCheckpointsTogether) {
  const replay::Scratch scratch;
  const Options options{.create_if_missing = true,
                        .min_checkpoint_bytes = 100'000,
                        .history_bytes = 0,
                        .segment_bytes = 200'000};
  auto store = Must(Store::Open(scratch.path(), options));
  Must(store
           ->CommitAll(std::vector<Operation>{CreateMv{"v"}, CreateTable{"t"},
                                              StartConsuming{"t", 0, "s"},
                                              StartConsuming{"t", 1, "s"}})
           .at(3));

  // The second life starts on pages that are mapped from an image.
  for (int life = 0; life < 2; ++life) {
    std::atomic<bool> done = false;
    const auto repeat = [&done](const std::function<void()>& work) {
      return Start([&done, work] {
        while (!done) work();
      });
    };
    std::array others = {repeat([&] { Read(*store); }), repeat([&] { Read(*store); }),
                         repeat([&] { Must(store->Checkpoint()); })};
    std::array<std::future<void>, kWriters> writers;
    for (int i = 0; i < kWriters; ++i)
      writers[i] = Start([&, i] { Write(*store, life * kWriters + i); });
    for (auto& writer : writers) writer.wait();
    done = true;
    for (auto& writer : writers) writer.get();
    for (auto& other : others) other.get();

    const uint64_t hash = Must(store->GetStateHash());
    store.reset();
    store = Must(Store::Open(scratch.path(), options));
    EXPECT_EQ(Must(store->GetStateHash()), hash);
  }
  EXPECT_EQ(Must(store->GetIndex()), 4U + 2 * kWriters * kRounds * 2);
  EXPECT_EQ(Must(replay::VerifyStore(journal::Disk(), scratch.path())).damage,
            std::vector<absl::Status>());
}

TEST(Concurrency, ConditionalCommitsLoseNoUpdate) {
  const replay::Scratch scratch;
  const auto store = Must(Store::Create(scratch.path()));
  Must(store->Commit(CreateMv{"v"}));
  Must(store->Commit(AlterPartitionStates{"v", PartitionStates{{"p", {}}}}));
  std::array<std::future<void>, kWriters> writers;
  for (auto& writer : writers) {
    writer = Start([&store] {
      for (int raised = 0; raised < kRounds;) {
        const uint64_t index = Must(store->GetIndex());
        Epochs epochs = Must(store->GetEpochs("v", "p"));
        ++epochs.latest_epoch;
        const auto answer = store->Commit(AlterPartitionStates{"v", PartitionStates{{"p", epochs}}},
                                          {.if_index = index});
        if (ErrorOf(answer.status()) == Error::kStale) continue;
        Must(answer);
        ++raised;
      }
    });
  }
  for (auto& writer : writers) writer.get();
  EXPECT_EQ(Must(store->GetEpochs("v", "p")).latest_epoch, 1U * kWriters * kRounds);
}

TEST(Concurrency, ClosingAmongWritersKeepsExactlyWhatWasAcknowledged) {
  const replay::Scratch scratch;
  const auto store = Must(Store::Create(scratch.path()));
  std::atomic<uint64_t> acknowledged = 0;
  std::array<std::future<void>, kWriters> writers;
  for (auto& writer : writers) {
    writer = Start([&] {
      while (store->Commit(Upgrade{}).ok()) {
        if (++acknowledged == 200) Must(store->Close());
      }
    });
  }
  for (auto& writer : writers) writer.get();
  EXPECT_GE(acknowledged, 200U);
  EXPECT_EQ(Must(Must(Store::Open(scratch.path()))->GetIndex()), acknowledged);
}

}  // namespace
}  // namespace epochal::test
