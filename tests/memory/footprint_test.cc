// What memory grows with. Each test counts bytes, and compares two shapes of one job.
#include <sys/mman.h>
#include <unistd.h>

#include <thread>

#include <gtest/gtest.h>

#include "epochal/store.h"
#include "replay/directory/scratch.h"
#include "replay/engine/engine.h"
#include "replay/memory/slab_memory.h"
#include "state/upsert/keys/page_memory.h"
#include "tests/memory/heap.h"
#include "tests/support/c_api.h"

namespace epochal::test {
namespace {

// Without the files that are mapped.
size_t ResidentBytes() {
  const std::string status = ReadFile("/proc/self/status");
  const std::string_view name = "RssAnon:";
  return std::stoul(status.substr(status.find(name) + name.size())) * 1024;
}

class Footprint : public testing::Test {
 protected:
  void CommitAll(const std::vector<Operation>& operations) {
    Must(store_->CommitAll(operations).back());
  }

  const replay::Scratch scratch_{"/dev/shm"};
  std::function<void()> on_log_ = [] {};
  std::unique_ptr<Store> store_ = Must(Store::Create(
      scratch_.path(),
      {.auto_checkpoint = false, .logger = [this](Severity, std::string_view) { on_log_(); }}));
};

TEST_F(Footprint, ACheckpointTakesNothingForKeysThatDoNotChange) {
  if (kSanitized) GTEST_SKIP() << "a sanitizer keeps what is freed";
  const size_t empty = ResidentBytes();
  CommitAll({CreateTable{"cold"}, CreateTable{"hot"}, StartConsuming{"hot", 0, "s"}});
  for (int64_t i = 0; i < 100; ++i)
    CommitAll({AddSegment{"cold", 0, std::to_string(i), NumberedRecords(i * 20'000, 20'000)}});
  Must(store_->Checkpoint());
  CommitAll(std::vector<Operation>(10'000, AddRecords{"hot", 0, "s", NumberedRecords(0, 1)}));
  const size_t before = ResidentBytes();
  size_t with_snapshot = 0;
  on_log_ = [&with_snapshot] { with_snapshot = ResidentBytes(); };  // When the image is written.
  // One key of the large table stays busy.
  CommitAll({StartConsuming{"cold", 0, "s"}});
  const std::jthread host([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) CommitAll({AddRecords{"cold", 0, "s", NumberedRecords(0, 1)}});
  });
  Must(store_->Checkpoint());
  ASSERT_GT(with_snapshot, empty);
  EXPECT_LT(with_snapshot - empty, (before - empty) * 5 / 4);
}

TEST_F(Footprint, OfAReplayDoesNotDependOnWhereItsLargeOperationsStand) {
  AddRecords large{"t", 0, "s"};
  for (int i = 0; i < 50'000; ++i) large.records.Add({std::to_string(i % 1000), i});
  const auto peak_after = [&](int rounds, bool staggered) {
    for (int round = 0; round < rounds; ++round) {
      std::vector<Operation> batch(staggered ? round : 0, Upgrade{});
      batch.emplace_back(large);
      CommitAll(batch);
    }
    return PeakHeapBytesOf([this] { Must(replay::Recover({}, scratch_.path())); });
  };
  CommitAll({CreateTable{"t"}, StartConsuming{"t", 0, "s"}});
  const size_t plain = peak_after(16, /*staggered=*/false);
  EXPECT_LT(peak_after(kSanitized ? 16 : 120, /*staggered=*/true), 2 * plain);
}

TEST_F(Footprint, ReportsShareTheSegmentsThatHaveNotChanged) {
  const size_t empty = HeapBytes();
  const auto in_each_partition = [this](const std::function<Operation(uint32_t)>& make) {
    for (uint32_t partition = 0; partition < 200; ++partition) CommitAll({make(partition)});
  };
  CommitAll({CreateTable{"t"}});
  for (int segment = 0; segment < 9; ++segment) {
    in_each_partition([segment](uint32_t partition) {
      return AddSegment{"t", partition, std::to_string(segment), NumberedRecords(segment, 1)};
    });
  }
  const size_t without = HeapBytes() - empty;
  for (int report = 0; report < 8; ++report)
    in_each_partition([](uint32_t partition) { return TakeSnapshot{"t", partition}; });
  EXPECT_LT(HeapBytes() - empty, without * 3 / 2);
}

TEST_F(Footprint, AGroupOfCommitsIsBoundedByItsResults) {
  CommitAll({CreateTable{"t"}});
  for (int i = 0; i < 500; ++i) CommitAll({AddSegment{"t", 0, std::to_string(i)}});
  store_.reset();
  const auto engine = Must(replay::Engine::Open(scratch_.path(), replay::Engine::Mode::kOpen, {}));
  std::vector<replay::Pending> reports(300);
  for (replay::Pending& report : reports)
    report = engine->pipeline().Prepare(schema::Encode(TakeSnapshot{"t"}));
  constexpr size_t kBound = 1'000'000;
  std::span<replay::Pending> answered;
  EXPECT_LT(PeakHeapBytesOf([&] { answered = engine->pipeline().Submit(reports, {}, kBound); }),
            2 * kBound);
  engine->pipeline().Await(answered);
  EXPECT_EQ(IndexOf(Must(answered.back().answer)), 501 + answered.size());
  EXPECT_GT(answered.size(), 1U);
}

TEST_F(Footprint, OfAnImageFollowsTheLiveKeys) {
  const auto image_bytes = [this] {
    return Must(
        journal::FileSize({}, replay::ImagePath(scratch_.path(), Must(store_->Checkpoint()))));
  };
  CommitAll({CreateTable{"t"}, AddSegment{"t", 0, "s", NumberedRecords(150'000, 50'000)}});
  const uint64_t of_live_keys = image_bytes();
  CommitAll({DropTable{"t"}, CreateTable{.table = "t", .metadata_ttl = 1'000'000},
             AddSegment{"t", 0, "s", NumberedRecords(0, 200'000)},
             SweepKeys{"t", 0, int64_t{1'150'000}}});
  ASSERT_EQ(Must(store_->GetPartition("t", 0)).key_count, 50'000U);
  EXPECT_LT(image_bytes(), 2 * of_live_keys);
}

// As when a table is dropped that grew beside another.
TEST(PageMemory, OfFreedPagesGoesBackThoughTheirNeighboursStay) {
  replay::SlabMemory memory;
  std::vector<char*> pages(2048);
  for (char*& page : pages) {
    page = memory.Allocate(state::kPageBytes);
    std::fill_n(page, state::kPageBytes, 'x');
  }
  for (size_t i = 0; i < pages.size(); ++i) {
    if (i % 4 != 0) memory.Free(pages[i], state::kPageBytes);
  }
  size_t resident = 0;
  for (char* page : pages) {
    char* middle = page + state::kPageBytes / 2;
    unsigned char flags = 0;
    ASSERT_EQ(mincore(middle - reinterpret_cast<uintptr_t>(middle) % getpagesize(), 1, &flags), 0);
    resident += flags & 1;
  }
  EXPECT_LT(resident, pages.size() / 3);
  for (size_t i = 0; i < pages.size(); i += 4) {
    EXPECT_EQ(std::string_view(pages[i], state::kPageBytes).find_first_not_of('x'),
              std::string_view::npos);
    Shortage(0, /*lasts=*/true).During([&] { memory.Free(pages[i], state::kPageBytes); });
  }
}

TEST(PageMemory, OfAReserveIsReadyAndThenGoesBack) {
  if (kSanitized) GTEST_SKIP() << "a sanitizer keeps what is freed";
  constexpr size_t kPages = 1024;
  constexpr size_t kBytes = kPages * state::kPageBytes;
  const size_t before = ResidentBytes();
  const auto memory = std::make_shared<replay::SlabMemory>();
  {
    replay::PageReserve reserve(memory);
    while (reserve.pages() < kPages) ASSERT_TRUE(reserve.Grow());
    EXPECT_GT(ResidentBytes(), before + kBytes * 9 / 10);
    std::vector<char*> pages(kPages / 2);
    for (char*& page : pages) page = memory->Allocate(state::kPageBytes);
    for (char* page : pages) std::fill_n(page, state::kPageBytes, 'x');
    EXPECT_LT(ResidentBytes(), before + kBytes * 11 / 10);
    for (char* page : pages) memory->Free(page, state::kPageBytes);
  }
  EXPECT_LT(ResidentBytes(), before + kBytes / 4);
}

TEST(RowWriters, AllocateNothingForARow) {
  for (const int level : {3, kNewestLevel}) {
    const replay::Scratch scratch;
    const auto store =
        Must(Store::Create(scratch.path(), {.level = level, .flush_delay = std::chrono::hours(1)}));
    const std::string segment(100, 's');
    Must(store->Commit(
        CreateTable{.table = "t", .comparison_type = ComparisonType::kString, .rewindable = true}));
    Must(store->Commit(StartConsuming{"t", 0, segment}));
    RowWriter rows = Must(store->provisional().OpenRowWriter("t", 0, segment));
    const std::string value(100, 'v');
    const std::string keys(200, 'k');
    // Buffers and bitmaps still grow now and then.
    Shortage shortage(200, /*lasts=*/false);
    EXPECT_TRUE(shortage.During([&] {
      bool ok = true;
      for (uint64_t i = 0; i < 20'000; ++i) {
        const std::string_view key = std::string_view(keys).substr(i % 100);
        ok = ok && rows.Find(key).ok() && rows.Add({key, value}, i + 1).ok();
      }
      return ok;
    }));
    EXPECT_FALSE(shortage.struck());
  }
}

TEST(RowWriters, AllocateNothingForARowThroughTheCApi) {
  const replay::Scratch scratch;
  Caller c;
  const Handle store = c.Open(scratch.path(), R"({"create":true,"flushDelayMicros":3600000000})");
  c.Call(store, R"({"op":"createTable","table":"t"})");
  c.Call(store, R"({"op":"startConsuming","table":"t","segment":"s"})");
  const Handle rows = c.Take(c.Take(store, R"({"take":"provisional"})"),
                             R"({"take":"rows","table":"t","segment":"s"})");
  const std::string key(100, 'k');
  const std::string record = Pack({{key, 1}});
  Shortage shortage(200, /*lasts=*/false);
  EXPECT_EQ(EPOCHAL_OK, shortage.During([&] {
    int codes = 0;
    for (int i = 0; i < 20'000; ++i) {
      codes |= epochal_row_find(rows.get(), key.data(), key.size(), c.get());
      codes |= epochal_row_add(rows.get(), record.data(), record.size(), 0, c.get());
    }
    return codes;
  }));
  EXPECT_FALSE(shortage.struck());
}

TEST_F(Footprint, AScanOfKeysTakesNoMoreForTenTimesAsMany) {
  Must(store_->Commit(CreateTable{"t"}));
  const auto peak_for = [this](uint32_t partition, int64_t keys) {
    Must(store_->Commit(AddSegment{"t", partition, "s", NumberedRecords(0, keys)}));
    return PeakHeapBytesOf([&] {
      KeyCursor cursor = Must(Must(store_->GetSnapshot()).ScanKeys("t", partition));
      while (Must(cursor.Next())) --keys;
      EXPECT_EQ(keys, 0);
    });
  };
  const size_t few = peak_for(0, 20'000);
  EXPECT_LT(peak_for(1, 200'000), 3 * few);
}

TEST(OpenQueries, MakeACommitCopyNeitherAllSegmentsNorWholeBitmaps) {
  const auto kept_by_a_query = [](int segments, uint32_t docs) {
    const replay::Scratch scratch;
    const auto store = Must(Store::Create(scratch.path(), {.auto_checkpoint = false}));
    std::vector<Operation> setup = {CreateTable{"t"}, StartConsuming{"t", 0, "consuming"}};
    for (int i = 0; i < segments; ++i) setup.emplace_back(AddSegment{"t", 0, std::to_string(i)});
    AddSegment wide{"t", 0, "wide"};
    for (uint32_t doc = 0; doc < docs; doc += 1000)
      wide.records.Add({std::to_string(doc), 0, false, doc});
    setup.emplace_back(wide);
    Must(store->CommitAll(setup).back());
    std::optional query = Must(store->AdmitQuery({"t"}));
    Must(store->Commit(AddRecords{"t", 0, "consuming", {{"0", 1}}}));
    const size_t with_query = HeapBytes();
    query.reset();
    return with_query - HeapBytes();
  };
  const size_t small = kept_by_a_query(100, 10'000);
  EXPECT_LT(kept_by_a_query(20'000, 10'000), 2 * small);
  EXPECT_LT(kept_by_a_query(100, 10'000'000), 2 * small);
}

}  // namespace
}  // namespace epochal::test
