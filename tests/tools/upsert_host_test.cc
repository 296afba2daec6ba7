// The example of docs/guide/upsert-duties.md, killed at random moments.
#include <chrono>
#include <filesystem>
#include <thread>

#include <gtest/gtest.h>

#include "epochal/store.h"
#include "replay/directory/scratch.h"
#include "tests/support/basics.h"
#include "tools/process.h"

namespace epochal::test {
namespace {

std::unique_ptr<tools::Process> StartUpsertHost(const std::string& directory) {
  return Must(tools::Process::Start({EPOCHAL_UPSERT_HOST, directory}, {}));
}

TEST(Crash, TheManualsUpsertHostEndsAlikeWhereverItIsKilled) {
  using Clock = std::chrono::steady_clock;
  const replay::Scratch undisturbed;
  const Clock::time_point start = Clock::now();
  const std::string expected = StartUpsertHost(undisturbed.path())->ReadAll();
  const Clock::duration whole_run = Clock::now() - start;
  ASSERT_NE(expected, "");

  Random random(1);
  int kills = 0;
  while (kills < (kSanitized ? 20 : 300)) {
    const replay::Scratch directory;
    for (int life = 0; life < 30; ++life) {
      const auto host = StartUpsertHost(directory.path());
      std::this_thread::sleep_for(whole_run * random.Below(1000) / 6000);
      host->Kill();
      const int exit = host->Wait();
      if (exit == 0) break;
      ASSERT_EQ(exit, 128 + SIGKILL);
      ++kills;
    }
    const auto last = StartUpsertHost(directory.path());
    ASSERT_EQ(last->ReadAll(), expected);
    ASSERT_EQ(last->Wait(), 0);

    const auto store = Must(Store::Open(directory.path() + "/meta"));
    const PartitionInfo partition = Must(store->GetPartition("balances", 0));
    EXPECT_EQ(partition.sealed_offset, 2000U);
    EXPECT_EQ(partition.inconsistent, 0U);
    const std::filesystem::directory_iterator files(directory.path() + "/rows");
    EXPECT_EQ(static_cast<size_t>(std::distance(files, {})), partition.segments.size());
  }
}

}  // namespace
}  // namespace epochal::test
