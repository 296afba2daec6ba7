#include <gtest/gtest.h>

#include "tests/support/generator.h"
#include "tests/support/simulated_disk.h"

namespace epochal::test {
namespace {

using From = replay::RecoveryRequest::From;

// The images were all written by one state that never restarted. Each is then the start of a
// replay.
void ExpectEverySplitAgrees(const std::vector<std::string>& lines, bool in_runs = false) {
  const std::vector<std::string> dumps = DumpsAlong(lines);
  SimulatedDisk disk;
  disk.KeepKeysInRuns(in_runs);
  auto engine = Must(disk.OpenStore(/*create=*/true, /*history_bytes=*/UINT64_MAX));
  Must(engine->Checkpoint());
  for (const std::string& line : lines) {
    Must(engine->Commit(EncodeLine(line), {}));
    Must(engine->Checkpoint());
  }
  engine.reset();
  ASSERT_EQ(Dump(Must(replay::Recover(disk, disk.store(), {.from = From::kStart})).state),
            dumps.back());
  disk.RequireSound();

  for (uint64_t split = lines.size() + 1; split-- > 0;) {
    SCOPED_TRACE(fmt::format("split at {}", split));
    const replay::Recovery whole = Must(replay::Recover(disk, disk.store()));
    ASSERT_EQ(whole.image, split);
    ASSERT_EQ(whole.counts.operations, lines.size() - split);
    ASSERT_EQ(Dump(whole.state), dumps.back());
    ASSERT_EQ(Dump(Must(replay::Recover(disk, disk.store(), {.at = split})).state), dumps[split]);
    Must(journal::Remove(disk, replay::ImagePath(disk.store(), split)));
  }
}

TEST(Split, ImageAndTailEqualTheWholeJournalAtEveryPoint) {
  for (const uint64_t seed : Seeds(kSanitized ? 2 : 12)) {
    SCOPED_TRACE(fmt::format("EPOCHAL_SEED={}", seed));
    ExpectEverySplitAgrees(AcceptedOperations(seed, 100));
  }
}

TEST(Split, AlsoWhenTheKeysAreInRuns) {
  for (const uint64_t seed : Seeds(kSanitized ? 1 : 6)) {
    SCOPED_TRACE(fmt::format("EPOCHAL_SEED={}", seed));
    ExpectEverySplitAgrees(AcceptedOperations(seed, 100), /*in_runs=*/true);
  }
}

TEST(Split, AlsoWhenMappedPagesSplitAndShrink) {
  std::vector<std::string> lines = OpeningOperations();
  Random random(1);
  for (int round = 0; round < 12; ++round) {
    const char* table = round % 2 == 0 ? "long" : "string";
    std::string records;
    for (int i = 0; i < 4000; ++i) {
      const std::string number = std::to_string(random.Below(1000));
      records += fmt::format(R"({{"key":{},"value":{}}},)", random.Below(20'000),
                             round % 2 == 0 ? number : '"' + number + '"');
    }
    records.pop_back();
    lines.push_back(
        fmt::format(R"({{"op":"addSegment","table":"{}","segment":"n{}","records":[{}]}})", table,
                    round, records));
    if (round >= 6) {
      lines.push_back(fmt::format(R"({{"op":"removeSegment","table":"{}","segment":"n{}"}})", table,
                                  round - 4));
    }
  }
  ExpectEverySplitAgrees(lines);
}

TEST(Split, AStoreThatRestartsFromEachOfItsImagesEndsTheSame) {
  const std::vector<std::string> lines = AcceptedOperations(1, 200);
  for (const bool in_runs : {false, true}) {
    SimulatedDisk disk;
    disk.KeepKeysInRuns(in_runs);
    for (const std::string& line : lines) {
      const auto engine = Must(disk.OpenStore(/*create=*/true));
      Must(engine->Commit(EncodeLine(line), {}));
      Must(engine->Checkpoint());
    }
    EXPECT_EQ(Dump(Must(replay::Recover(disk, disk.store())).state), DumpsAlong(lines).back());
  }
}

}  // namespace
}  // namespace epochal::test
