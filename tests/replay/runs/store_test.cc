// What a store with runs reads and writes.
#include "epochal/verify.h"
#include "replay/image/trailer.h"
#include "replay/upkeep/warm_up.h"
#include "tests/replay/runs/stores.h"

namespace epochal::test {
namespace {

// Counts what is read from runs.
class CountingDisk : public journal::FileSystem {
 public:
  int64_t Read(int fd, uint64_t offset, std::span<char> into) override {
    if (std::filesystem::read_symlink(PathOf(fd)).extension() == ".run") run_bytes += into.size();
    return FileSystem::Read(fd, offset, into);
  }

  std::atomic<uint64_t> run_bytes = 0;
};

class StoreWithRuns : public testing::Test {
 protected:
  // 200,000 keys in twenty segments, all of them in runs.
  void SetUp() override { LoadWide(*Must(Store::Open(path_, kLeastMemory)), "t", 20); }

  void Open(uint64_t memory_bytes = kMinMemoryBytes) {
    engine_.reset();
    engine_ = Must(replay::Engine::Open(path_, replay::Engine::Mode::kOpen,
                                        {.history_bytes = 0, .memory_bytes = memory_bytes},
                                        {.disk = disk_, .upkeep = {.threads = false}}));
    Must(engine_->upkeep().Merge(UINT64_MAX));
    disk_.run_bytes = 0;
  }

  uint64_t RunBytes() const {
    uint64_t bytes = 0;
    for (const std::string& run : FilesOf(path_, ".run")) bytes += std::filesystem::file_size(run);
    return bytes;
  }

  state::Partition Partition() const {
    return **(*StateOf(*engine_).tables.Find("t"))->partitions.Find(0U);
  }

  const replay::Scratch scratch_;
  const std::string path_ = scratch_ / "store";
  CountingDisk disk_;
  std::unique_ptr<replay::Engine> engine_;
};

TEST_F(StoreWithRuns, OpensAfterACloseWithoutReplayingOrReadingOrMappingAnything) {
  const replay::Recovery recovery = Must(replay::Recover(disk_, path_));
  EXPECT_EQ(recovery.counts.operations, 0U);
  EXPECT_EQ(recovery.Header().state_hash, recovery.image_hash);
  EXPECT_EQ(disk_.run_bytes, 0U);
  EXPECT_THAT(ReadFile("/proc/self/maps"), testing::Not(testing::HasSubstr(path_ + "/images")));

  const state::Partition& partition = **(*recovery.state.tables.Find("t"))->partitions.Find(0U);
  EXPECT_EQ(state::FindKey(partition, WideKey(123'456))->doc, 3456U);
  EXPECT_LT(disk_.run_bytes, RunBytes() / 200);
}

TEST_F(StoreWithRuns, AReaderWithNothingToReplayKeepsToTheRecordedBudget) {
  ASSERT_GT(replay::MemoryBudget::OfProcess()->limit(), kMinMemoryBytes);
  const Snapshot snapshot = Must(Snapshot::Open(path_));
  EXPECT_EQ(replay::MemoryBudget::OfProcess()->limit(), kMinMemoryBytes);
}

TEST_F(StoreWithRuns, ACheckpointWritesOnlyWhatHasChanged) {
  Open();
  Must(engine_->Checkpoint());
  const std::vector<std::string> before = FilesOf(path_, ".run");
  Must(engine_->CommitTyped(AddSegment{"t", 0, "new", WideRecords(5000, 100, 2)}));
  Must(engine_->Checkpoint());
  const std::string run = FilesOf(path_, ".run").back();
  EXPECT_THAT(before, testing::Not(testing::Contains(run)));
  EXPECT_LT(std::filesystem::file_size(run), 100 * 130U);
  EXPECT_LT(std::filesystem::file_size(FilesOf(path_, ".image").back()), RunBytes() / 100);
}

TEST_F(StoreWithRuns, RemovingSegmentsReadsNoRunAndMergesGiveTheirRoomBack) {
  Open();
  const uint64_t before = RunBytes();
  for (int number = 0; number < 20; number += 2) {
    EXPECT_EQ(Must(engine_->CommitTyped(RemoveSegment{"t", 0, std::to_string(number)})).removed,
              10'000U);
  }
  EXPECT_EQ(disk_.run_bytes, 0U);
  EXPECT_FALSE(state::FindKey(Partition(), WideKey(0)));
  for (const char* view : {"a", "b"}) {
    Must(engine_->CommitTyped(CreateMv{view}));
    Must(engine_->Checkpoint());
  }
  EXPECT_LT(RunBytes(), before * 6 / 10);
  EXPECT_THAT(Must(Verify(path_)).damage, testing::IsEmpty());
}

TEST_F(StoreWithRuns, ReplacingTheOnlyConsumedSegmentReadsNoMoreThanItsNewKeys) {
  Open();
  Must(engine_->CommitTyped(CreateTable{.table = "r", .rewindable = true}));
  Must(engine_->CommitTyped(AddSegment{"r", 0, "sealed", WideRecords(0, 20'000, 1)}));
  Must(engine_->CommitTyped(StartConsuming{"r", 0, "consumed"}));
  Must(engine_->CommitTyped(AddRecords{"r", 0, "consumed", WideRecords(0, 20'000, 2)}));
  Must(engine_->Checkpoint());
  Open();
  const KeysReleased released =
      Must(engine_->CommitTyped(ReplaceSegment{"r", 0, "consumed", WideRecords(0, 1, 2)}));
  EXPECT_EQ(released.reverted, 19'999U);
  EXPECT_LT(disk_.run_bytes, 20'000U * 100 / 20);
}

TEST_F(StoreWithRuns, UsesTheIdsOfSegmentsAgainOnceNoRunNamesThem) {
  Open();
  const state::SegmentId limit = Partition().segments.id_limit();
  for (state::SegmentId round = 0; round < limit; ++round) {
    Must(engine_->CommitTyped(ReplaceSegment{"t", 0, "3", WideRecords(30'000, 10, 1)}));
    Must(engine_->Checkpoint());
  }
  EXPECT_EQ(Partition().segments.id_limit(), limit);
  EXPECT_EQ(Partition().key_count, 190'010U);
}

TEST_F(StoreWithRuns, WarmsUpOnlyIfAllFitsAndThenReadsNoMore) {
  for (const bool fits : {false, true}) {
    Open(fits ? 16 * kMinMemoryBytes : kMinMemoryBytes);
    replay::LivePartitions partitions(engine_->state(), engine_->sequencer(), engine_->stop());
    EXPECT_EQ(
        replay::WarmUp(partitions, *replay::MemoryBudget::OfProcess(), false, [] { return true; }),
        fits);
    disk_.run_bytes = 0;
    Must(engine_->CommitTyped(AddSegment{"t", 0, fits ? "a" : "b", WideRecords(199'000, 2000, 2)}));
    EXPECT_EQ(disk_.run_bytes == 0, fits);
  }
}

TEST_F(StoreWithRuns, ARunThatAKilledWriterLeftIsDeleted) {
  const std::string stray = path_ + "/images/00000000000000000007-00000000000000ab.run";
  WriteFile(stray, "half");
  EXPECT_THAT(Must(Verify(path_)).damage, testing::IsEmpty());
  Open();
  Must(engine_->Checkpoint());
  EXPECT_FALSE(std::filesystem::exists(stray));
}

TEST_F(StoreWithRuns, ASnapshotOutlivesTheRunsThatItReads) {
  const Snapshot snapshot = Must(Snapshot::Open(path_));
  Open();
  Must(engine_->CommitTyped(DropTable{"t"}));
  for (const char* view : {"a", "b"}) {
    Must(engine_->CommitTyped(CreateMv{view}));
    Must(engine_->Checkpoint());
  }
  EXPECT_THAT(FilesOf(path_, ".run"), testing::IsEmpty());
  uint64_t keys = 0;
  for (KeyCursor cursor = Must(snapshot.ScanKeys("t", 0)); Must(cursor.Next());) ++keys;
  EXPECT_EQ(keys, 200'000U);
}

uint64_t FormatOfNewestImage(const std::string& store) {
  const auto file =
      Must(journal::File::Open({}, FilesOf(store, ".image").back(), journal::File::Mode::kRead));
  return Must(replay::VerifyTrailer(file)).format;
}

TEST(ImageFormats, TheFirstCheckpointAfterAnUpgradeConvertsAStore) {
  for (const int segments : {2, 60}) {  // The larger has over 64 MiB of keys.
    const replay::Scratch scratch;
    Options options{.create_if_missing = true, .level = 3, .logger = [](auto, auto) {}};
    {
      const auto store = Must(Store::Open(scratch.path(), options));
      LoadWide(*store, "t", segments);
      Must(store->Checkpoint());
    }
    EXPECT_EQ(FormatOfNewestImage(scratch.path()), 1U);
    const auto store = Must(Store::Open(scratch.path(), options));
    const uint64_t hash = Must(store->GetStateHash());
    EXPECT_GT(Must(store->GetMetrics()).mapped_bytes, 0U);
    Must(store->Commit(Upgrade{4}));
    Must(store->Checkpoint());
    EXPECT_EQ(FormatOfNewestImage(scratch.path()), 2U);
    EXPECT_EQ(FilesOf(scratch.path(), ".run").empty(), segments == 2);
    EXPECT_THAT(ReadFile("/proc/self/maps"), testing::Not(testing::HasSubstr(scratch / "images")));
    EXPECT_EQ(Must(store->GetStateHash()), hash);
    EXPECT_THAT(Must(Verify(scratch.path())).damage, testing::IsEmpty());
  }
}

}  // namespace
}  // namespace epochal::test
