// Free-running threads on real files. ThreadSanitizer watches these in CI.
#include <atomic>
#include <future>

#include <gtest/gtest.h>

#include "base/mutex.h"
#include "epochal/store.h"
#include "replay/admin/verify.h"
#include "replay/directory/scratch.h"
#include "schema/encode.h"
#include "state/state_hash.h"
#include "tests/support/basics.h"

namespace epochal::test {
namespace {

constexpr int kWriters = 4;
constexpr int kRounds = 60;
constexpr int kBatch = 200;

std::future<void> Start(const std::function<void()>& work) {
  return std::async(std::launch::async, work);
}

// What the threads have committed and which hashes they have seen, to be compared afterwards.
class Witness {
 public:
  void Commit(Store& store, const Operation& operation) {
    const uint64_t index = IndexOf(Must(store.Commit(operation)));
    const MutexLock lock(mutex_);
    operations_.emplace(index, operation);
  }

  void Hash(Store& store) {
    const Sighting sighting{Must(store.GetIndex()), Must(store.GetStateHash()),
                            Must(store.GetIndex())};
    const MutexLock lock(mutex_);
    sightings_.push_back(sighting);
  }

  // Each hash must be that of the state at some index during its call. A hash takes a pass over
  // all keys, so only a sample is checked.
  void ExpectTrueHashes() {
    const MutexLock lock(mutex_);
    std::vector<state::State> states(1);
    states[0].level = kNewestLevel;
    for (const auto& entry : operations_) {
      Must(ApplyWords(Must(schema::Encode(entry.second)), states.emplace_back(states.back())));
    }
    ASSERT_FALSE(sightings_.empty());
    for (size_t i = 0; i < sightings_.size(); i += sightings_.size() / 16 + 1) {
      const Sighting& seen = sightings_[i];
      uint64_t index = seen.first;
      while (index <= seen.last && state::StateHash(states.at(index)) != seen.hash) ++index;
      EXPECT_LE(index, seen.last) << "no state from index " << seen.first << " on has that hash";
    }
  }

 private:
  struct Sighting {
    uint64_t first;
    uint64_t hash;
    uint64_t last;
  };

  Mutex mutex_;
  std::map<uint64_t, Operation> operations_ ABSL_GUARDED_BY(mutex_);
  std::vector<Sighting> sightings_ ABSL_GUARDED_BY(mutex_);
};

// Each round adds new keys and overwrites those of the round before.
void Write(Store& store, Witness& witness, int writer) {
  const std::string name = std::to_string(writer);
  for (int round = 1; round <= kRounds; ++round) {
    AddRecords batch{.table = "t", .partition = writer % 2U, .segment = "s"};
    for (int i = 0; i < kBatch; ++i) {
      batch.records.Add({name + "-" + std::to_string(round * kBatch / 2 + i), round});
    }
    witness.Commit(store, batch);
    const Epochs epochs{0, static_cast<uint64_t>(round)};
    witness.Commit(store,
                   AlterPartitionStates{
                       "v", PartitionStates{{name + "a", epochs}, {name + "b", epochs}}, true});
  }
}

void Read(Store& store, Witness& witness) {
  const ViewInfo view = Must(store.GetView("v"));
  for (size_t i = 0; i < view.partitions.size(); i += 2) {
    ASSERT_EQ(view.partitions[i].epochs, view.partitions.at(i + 1).epochs) << "half an operation";
    // The epoch follows its round's records. This key is in that round, and again in the next.
    const int writer = std::stoi(view.partitions[i].name);
    const auto round = static_cast<int64_t>(view.partitions[i].epochs.latest_epoch);
    const std::optional<KeyLocation> found = Must(
        store.FindKey("t", writer % 2U, fmt::format("{}-{}", writer, (round + 1) * kBatch / 2)));
    ASSERT_TRUE(found) << "an acknowledged key is missing";
    ASSERT_TRUE(found->value == Value(round) || found->value == Value(round + 1));
  }
  ASSERT_EQ(Must(store.GetValidDocs("t", 0, "s")).size() % (kBatch / 2), 0U);
  ASSERT_EQ(Must(store.GetDigest("t", 1)).entries % (kBatch / 2), 0U);
  ASSERT_FALSE(Must(store.FindKey("t", 1, "0-150"))) << "it is in the other partition";
  witness.Hash(store);
}

TEST(Concurrency, WritersReadersAndCheckpointsTogether) {
  const replay::Scratch scratch;
  const Options options{.create_if_missing = true,
                        .min_checkpoint_bytes = 100'000,
                        .history_bytes = 0,
                        .segment_bytes = 200'000};
  auto store = Must(Store::Open(scratch.path(), options));
  Witness witness;
  for (const Operation& operation :
       std::vector<Operation>{CreateMv{"v"}, CreateTable{"t"}, StartConsuming{"t", 0, "s"},
                              StartConsuming{"t", 1, "s"}}) {
    witness.Commit(*store, operation);
  }

  // The second life starts on pages that are mapped from an image.
  for (int life = 0; life < 2; ++life) {
    std::atomic<bool> done = false;
    const auto repeat = [&done](const std::function<void()>& work) {
      return Start([&done, work] {
        while (!done) work();
      });
    };
    std::array others = {repeat([&] { Read(*store, witness); }),
                         repeat([&] { Read(*store, witness); }),
                         repeat([&] { Must(store->Checkpoint()); })};
    std::array<std::future<void>, kWriters> writers;
    for (int i = 0; i < kWriters; ++i)
      writers[i] = Start([&, i] { Write(*store, witness, life * kWriters + i); });
    for (auto& writer : writers) writer.wait();
    done = true;
    for (auto& writer : writers) writer.get();
    for (auto& other : others) other.get();

    const uint64_t hash = Must(store->GetStateHash());
    store.reset();
    store = Must(Store::Open(scratch.path(), options));
    EXPECT_EQ(Must(store->GetStateHash()), hash);
  }
  witness.ExpectTrueHashes();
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
