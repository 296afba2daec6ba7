#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "epochal/store.h"
#include "tests/support/simulated_disk.h"

namespace epochal::test {
namespace {

using testing::ElementsAre;

class Retention : public testing::Test {
 protected:
  // One operation and an image of it, each round.
  void Run(int rounds, uint64_t history_bytes) {
    const auto engine = Must(disk_.OpenStore(/*create=*/true, history_bytes));
    for (int i = 0; i < rounds; ++i) {
      Must(engine->Commit(EncodeLine(R"({"op":"upgrade","level":1})"), {}));
      Must(engine->Checkpoint());
    }
  }

  std::vector<uint64_t> Images() { return Must(replay::ListImages(disk_, disk_.store())); }
  std::vector<uint64_t> Segments() { return Must(journal::ListSegments(disk_, disk_.store())); }

  SimulatedDisk disk_;
};

TEST_F(Retention, KeepsTwoImagesAndTheJournalSinceTheOlder) {
  Run(1, 0);
  EXPECT_THAT(Segments(), ElementsAre(1, 2));
  Run(4, 0);
  EXPECT_THAT(Images(), ElementsAre(4, 5));
  EXPECT_THAT(Segments(), ElementsAre(5, 6));
}

TEST_F(Retention, KeepsAsMuchHistoryAsFitsFromAnImageOn) {
  Run(1, 0);
  const uint64_t round =
      disk_.state().Files().at(replay::ImagePath("store", 1)).size() + 2 * journal::kBlockBytes;
  Run(9, 3 * round);
  EXPECT_THAT(Images(), ElementsAre(6, 7, 8, 9, 10));
  EXPECT_EQ(Must(replay::Recover(disk_, disk_.store(), {.at = 6})).state.index, 6U);
  EXPECT_THAT(replay::Recover(disk_, disk_.store(), {.at = 5}).status().ToString(),
              testing::HasSubstr("the earliest index is 6"));
}

TEST_F(Retention, ADamagedImageDoesNotCountAsOneOfTheTwo) {
  Run(3, 0);
  disk_.state().Put(replay::ImagePath("store", 3), "damaged");
  Run(1, 0);
  EXPECT_THAT(Images(), ElementsAre(2, 4));
  EXPECT_THAT(Segments(), ElementsAre(3, 4, 5));
}

TEST_F(Retention, AStrangersImageDoesNotCountEither) {
  Run(3, 0);
  const std::string path = replay::ImagePath("store", 3);
  const std::string stranger = disk_.state().Files().at(path);
  disk_.state() = {};
  Run(3, 0);
  const auto engine = Must(disk_.OpenStore(/*create=*/false));
  disk_.state().Put(path, stranger);
  Must(engine->Commit(EncodeLine(R"({"op":"upgrade","level":1})"), {}));
  Must(engine->Checkpoint());
  EXPECT_THAT(Images(), ElementsAre(2, 3, 4));
}

TEST_F(Retention, EitherSlotOfTheMarkKnowsOfATrim) {
  Run(3, 0);
  const std::string mark = disk_.state().Files().at("store/mark");
  for (const size_t slot : {0, 1}) {
    disk_.state().Put("store/mark",
                      std::string(mark).replace(slot * journal::kBlockBytes, 3, "bad"));
    EXPECT_EQ(Must(replay::SurveyStore(disk_, disk_.store())).earliest_index(), 2U);
  }
}

TEST(AutomaticCheckpoints, ComeOnceEnoughHasBeenCommitted) {
  const replay::Scratch scratch;
  const auto images_after = [&scratch](int operations, bool automatic) {
    auto store = Must(Store::Open(scratch.path(), {.create_if_missing = true,
                                                   .auto_checkpoint = automatic,
                                                   .min_checkpoint_bytes = 100'000}));
    Must(store->CommitAll(std::vector<Operation>(operations, Upgrade{})).back());
    Must(store->Close());
    return Must(replay::ListImages(journal::FileSystem::Posix(), scratch.path()));
  };
  EXPECT_THAT(images_after(10, true), ElementsAre());
  EXPECT_THAT(images_after(1000, false), ElementsAre());
  EXPECT_THAT(images_after(1, true), ElementsAre(1011));  // What a restart replays counts too.
  EXPECT_THAT(images_after(10, true), ElementsAre(1011));
}

}  // namespace
}  // namespace epochal::test
