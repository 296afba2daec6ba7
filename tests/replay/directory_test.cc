// A writer stays on its own files, whatever is done to their paths.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

#include <absl/cleanup/cleanup.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "epochal/store.h"
#include "replay/directory/scratch.h"
#include "replay/engine/engine.h"
#include "servers/servers.h"
#include "tests/support/basics.h"
#include "tests/support/command_line.h"
#include "tests/support/simulated_timers.h"

namespace epochal::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class OwnDirectory : public testing::Test {
 protected:
  // Enough to start new segments, write images and trim.
  static void Churn(Store& store) {
    for (int round = 0; round < 4; ++round) {
      for (int i = 0; i < 10; ++i) Must(store.Commit(Upgrade{}));
      Must(store.Checkpoint());
    }
    Must(store.Close());
  }

  static bool CanLock(const std::string& path) {
    const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    const bool locked = flock(fd, LOCK_EX | LOCK_NB) == 0;
    close(fd);
    return locked;
  }

  const replay::Scratch scratch_;
  const std::string path_ = scratch_ / "meta";
  const Options options_{.history_bytes = 0,
                         .segment_bytes = 4 * journal::kBlockBytes,
                         .logger = [](Severity, std::string_view) {}};
};

TEST_F(OwnDirectory, IsFollowedWhenAnotherStoreTakesItsPath) {
  const auto store = Must(Store::Create(path_, options_));
  fs::rename(path_, scratch_ / "old");
  Must(Must(Store::Create(path_))->Commit(CreateMv{"v"}));
  const auto others = ReadTree(path_);
  Churn(*store);
  EXPECT_EQ(ReadTree(path_), others);
  Succeed({"verify", scratch_ / "old"});
  EXPECT_EQ(Must(Must(Store::Open(scratch_ / "old"))->GetIndex()), 40U);
}

TEST_F(OwnDirectory, IsKeptWhenTheProcessChangesItsWorkingDirectory) {
  const fs::path before = fs::current_path();
  const absl::Cleanup go_back = [&before] { fs::current_path(before); };
  Must(Store::Create(scratch_ / "elsewhere/meta"));
  const auto others = ReadTree(scratch_ / "elsewhere");
  fs::current_path(scratch_.path());
  const auto store = Must(Store::Create("meta", options_));
  fs::current_path("elsewhere");
  Churn(*store);
  EXPECT_EQ(ReadTree(scratch_ / "elsewhere"), others);
  Succeed({"verify", path_});
  EXPECT_EQ(Must(Must(Store::Open(path_))->GetIndex()), 40U);
}

TEST_F(OwnDirectory, TheStoreStopsWhenItsFilesAreDeleted) {
  for (const std::string& doomed :
       {journal::LogPath(path_, 1), path_ + "/journal", path_ + "/mark", path_ + "/lock", path_}) {
    SCOPED_TRACE(doomed);
    fs::remove_all(path_);
    SimulatedTimers timers;
    const auto engine = Must(
        replay::Engine::Open(path_, replay::Engine::Mode::kCreate, options_, {.timers = &timers}));
    Must(engine->CommitTyped(Upgrade{}));
    fs::remove_all(doomed);
    timers.Advance(std::chrono::seconds(1));
    const absl::Status refusal = engine->CommitTyped(Upgrade{}).status();
    EXPECT_EQ(ReasonOf(refusal), Reason::kStopped);
    EXPECT_THAT(refusal.ToString(), HasSubstr("was deleted"));
    EXPECT_FALSE(engine->Health().ok());
    EXPECT_FALSE(engine->Close().ok());
  }
}

TEST_F(OwnDirectory, ACloseNoticesALostLockBeforeItWrites) {
  const auto store = Must(Store::Create(path_, options_));
  Must(store->Commit(Upgrade{}));
  fs::remove(path_ + "/lock");
  const auto size = fs::file_size(journal::LogPath(path_, 1));
  EXPECT_EQ(ReasonOf(store->Close()), Reason::kStopped);
  EXPECT_EQ(fs::file_size(journal::LogPath(path_, 1)), size) << "it was truncated";
}

TEST_F(OwnDirectory, AWriterThatHasLostItsLockLeavesTheFilesAlone) {
  SimulatedTimers timers;
  const auto engine = Must(
      replay::Engine::Open(path_, replay::Engine::Mode::kCreate, options_, {.timers = &timers}));
  Must(engine->CommitTyped(Upgrade{}));
  replay::Pending queued = engine->pipeline().Prepare(schema::Encode(Upgrade{}));
  engine->pipeline().Submit({&queued, 1}, {});
  fs::remove(path_ + "/lock");
  const auto before = ReadTree(path_);
  timers.Advance(std::chrono::seconds(1));
  engine->pipeline().Await({&queued, 1});
  EXPECT_EQ(ReasonOf(queued.answer.status()), Reason::kStopped);
  EXPECT_FALSE(engine->Close().ok());
  EXPECT_TRUE(ReadTree(path_) == before);
}

TEST_F(OwnDirectory, AnIdleStoreNoticesThatByItself) {
  const auto store = Must(Store::Create(path_, options_));
  fs::remove_all(path_);
  tools::WaitUntil("the store to stop", [&store] { return !store->Health().ok(); });
  EXPECT_EQ(ReasonOf(store->Commit(Upgrade{}).status()), Reason::kStopped);
}

// Across NFS, only the lock on a regular file is seen. An older release takes only the other.
TEST_F(OwnDirectory, IsLockedBothAsADirectoryAndByAFile) {
  const auto store = Must(Store::Create(path_));
  EXPECT_FALSE(CanLock(path_));
  EXPECT_FALSE(CanLock(path_ + "/lock"));
  Must(store->Close());
  for (const std::string& held : {path_, path_ + "/lock"}) {
    const auto file = Must(journal::File::Open({}, held, journal::File::Mode::kRead));
    ASSERT_TRUE(Must(file.TryLock()));
    EXPECT_EQ(ReasonOf(Store::Open(path_).status()), Reason::kLocked) << held;
  }
  Must(Store::Open(path_));
}

TEST_F(OwnDirectory, AForkedChildDoesNotKeepTheLock) {
  const auto store = Must(Store::Create(path_));
  const pid_t child = fork();
  if (child == 0) {
    pause();
    _exit(0);
  }
  ASSERT_GT(child, 0);
  EXPECT_TRUE(store->Close().ok());
  EXPECT_TRUE(Store::Open(path_).ok());
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
}

TEST_F(OwnDirectory, TheJournalAndTheImagesMayBeOnAnotherVolume) {
  const replay::Scratch volume("/dev/shm");
  const auto device = [](const std::string& path) {
    return Must(journal::Stat({}, path)).id.device;
  };
  if (device(volume.path()) == device(scratch_.path())) GTEST_SKIP() << "needs two file systems";
  for (const char* folder : {"journal", "images"}) {
    fs::remove_all(path_);
    fs::create_directory(path_);
    fs::create_directories(volume / folder + "/lost+found");
    fs::create_directory_symlink(volume / folder, fs::path(path_) / folder);
    Churn(*Must(Store::Create(path_, options_)));
    Succeed({"verify", path_});
  }
}

}  // namespace
}  // namespace epochal::test
