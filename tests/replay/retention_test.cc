#include <filesystem>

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

  static void CommitAndSave(replay::Engine& engine, int operations) {
    for (int i = 0; i < operations; ++i) Must(engine.CommitTyped(Upgrade{StateOf(engine).level}));
    Must(engine.Checkpoint());
  }

  // Of the images and the segments whose names have a lower index.
  uint64_t BytesBefore(uint64_t index) {
    uint64_t bytes = 0;
    for (const auto& [path, content] : disk_.state().Files()) {
      const bool numbered = path.ends_with(".log") || path.ends_with(".image");
      if (numbered && std::stoull(path.substr(path.rfind('/') + 1)) < index)
        bytes += content.size();
    }
    return bytes;
  }

  uint64_t Earliest() { return Must(replay::SurveyStore(disk_, disk_.store())).earliest_index(); }
  std::vector<uint64_t> Images() { return Must(replay::ListImages(disk_, disk_.store())); }
  std::vector<uint64_t> Segments() { return Must(journal::ListLogs(disk_, disk_.store())); }

  SimulatedDisk disk_;
};

TEST_F(Retention, KeepsTwoImagesAndTheJournalSinceTheOlder) {
  Run(1, 0);
  EXPECT_THAT(Segments(), ElementsAre(1, 2));
  Run(4, 0);
  EXPECT_THAT(Images(), ElementsAre(4, 5));
  EXPECT_THAT(Segments(), ElementsAre(5, 6));
}

TEST_F(Retention, SpareImagesGoBeforeTheJournalDoes) {
  Run(1, 0);
  const uint64_t image = disk_.state().Files().at(replay::ImagePath("store", 1)).size();
  const uint64_t segment = disk_.state().Files().at(journal::LogPath("store", 1)).size();
  Run(9, 9 * segment + image);
  EXPECT_THAT(Images(), ElementsAre(testing::Lt(9), 9, 10));
  EXPECT_EQ(Must(replay::Recover(disk_, disk_.store(), {.at = 1})).state.index, 1U);
}

TEST_F(Retention, TheOldestJournalGoesWhileTheNewerStays) {
  constexpr uint64_t kLimit = 400'000;
  const auto engine = Must(disk_.OpenStore(/*create=*/true, kLimit));
  for (int round = 0; round < 12; ++round) CommitAndSave(*engine, 20);
  const uint64_t earliest = Earliest();
  EXPECT_THAT(earliest, testing::AllOf(testing::Gt(0), testing::Lt(220)));
  EXPECT_LE(BytesBefore(220), kLimit);
  EXPECT_EQ(Must(replay::Recover(disk_, disk_.store(), {.at = earliest})).state.index, earliest);
  EXPECT_THAT(replay::Recover(disk_, disk_.store(), {.at = earliest - 1}).status().ToString(),
              testing::HasSubstr(fmt::format("the earliest index is {}", earliest)));
}

TEST_F(Retention, AFullDiskTakesHistoryBeforeItRefusesACommit) {
  int warnings = 0;
  const auto warn = [&warnings](Severity severity, std::string_view message) {
    if (severity == Severity::kWarning && message.find("is full") != message.npos) ++warnings;
  };
  const auto engine = Must(replay::Engine::Open(
      disk_.store(), replay::Engine::Mode::kCreate,
      {.auto_checkpoint = false, .segment_bytes = 8 * journal::kBlockBytes, .logger = warn},
      disk_.environment()));
  disk_.SetHook([this](const Step& step) {
    return step.takes_space && BytesBefore(UINT64_MAX) > 600'000 ? ENOSPC : 0;
  });
  for (int round = 0; round < 12; ++round) CommitAndSave(*engine, 20);
  EXPECT_GT(warnings, 0);
  EXPECT_GT(Earliest(), 0U);

  absl::Status refusal;
  for (int i = 0; i < 1000 && refusal.ok(); ++i) refusal = engine->CommitTyped(Upgrade{}).status();
  EXPECT_EQ(ReasonOf(refusal), Reason::kDiskFull);
  EXPECT_THAT(Images(), ElementsAre(240)) << "it refused while it could still free something";
  disk_.SetHook(nullptr);
  disk_.RequireSound();
}

TEST_F(Retention, ATrimTakesNoRoom) {
  Run(5, UINT64_MAX);
  disk_.SetHook([](const Step& step) { return step.takes_space ? ENOSPC : 0; });
  Must(Must(disk_.OpenStore(/*create=*/false, 0))->checkpointer().DropHistory());
  EXPECT_THAT(Images(), ElementsAre(4, 5));
  EXPECT_EQ(Earliest(), 4U);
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
    return Must(replay::ListImages(journal::Disk(), scratch.path()));
  };
  EXPECT_THAT(images_after(10, true), ElementsAre());
  EXPECT_THAT(images_after(1000, false), ElementsAre());
  EXPECT_THAT(images_after(1, true), ElementsAre(1011));  // What a restart replays counts too.
  EXPECT_THAT(images_after(10, true), ElementsAre(1011));
}

TEST(AutomaticCheckpoints, CountTheWholeBlockOfALoneCommit) {
  const replay::Scratch scratch;
  const Options options{.create_if_missing = true, .min_checkpoint_bytes = 100'000};
  for (int life = 0; life < 2; ++life) {
    const auto store = Must(Store::Open(scratch.path(), options));
    for (int i = 0; i < 15; ++i) Must(store->Commit(Upgrade{}));
  }
  EXPECT_THAT(Must(replay::ListImages({}, scratch.path())), ElementsAre(testing::Ge(24)));
}

TEST(HistoryAge, TakesOnlyWhatIsOlderAndNotNeeded) {
  namespace fs = std::filesystem;
  const replay::Scratch scratch;
  const auto store = Must(Store::Create(scratch.path(), {.history_age = std::chrono::hours(1)}));
  for (int i = 0; i < 6; ++i) {
    Must(store->Commit(Upgrade{}));
    Must(store->Checkpoint());
  }
  const auto earliest_once_old = [&](std::initializer_list<uint64_t> segments) {
    for (const uint64_t first : segments) {
      fs::last_write_time(journal::LogPath(scratch.path(), first),
                          fs::file_time_type::clock::now() - std::chrono::hours(2));
    }
    Must(store->Checkpoint());
    return Must(replay::SurveyStore({}, scratch.path())).earliest_index();
  };
  EXPECT_EQ(earliest_once_old({}), 0U);
  EXPECT_EQ(earliest_once_old({1, 2}), 2U);
  EXPECT_EQ(earliest_once_old({3, 4, 5, 6, 7}), 5U);
}

TEST(TrimmedImages, AreNotKeptByAMapping) {
  const replay::Scratch scratch;
  const Options options{.create_if_missing = true, .level = 3, .history_bytes = 0};
  auto store = Must(Store::Open(scratch.path(), options));
  Must(store->Commit(CreateTable{"cold"}));
  Must(store->Commit(AddSegment{"cold", 0, "s", NumberedRecords(0, 20'000)}));
  Must(store->Checkpoint());
  store.reset();
  store = Must(Store::Open(scratch.path(), options));
  const auto mapped = [&scratch](uint64_t image) {
    const std::string maps = ReadFile("/proc/self/maps");
    return maps.find(replay::ImagePath(std::filesystem::canonical(scratch.path()), image)) !=
           maps.npos;
  };
  ASSERT_TRUE(mapped(2));
  for (int i = 0; i < 3; ++i) {
    Must(store->Commit(Upgrade{3}));
    Must(store->Checkpoint());
  }
  EXPECT_FALSE(mapped(2) || mapped(3));
  EXPECT_EQ(Must(store->FindKey("cold", 0, "key 777")).value().doc, 777U);
}

}  // namespace
}  // namespace epochal::test
