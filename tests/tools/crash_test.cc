// Real processes on real files: killed, out of room, and watched while they work.
#include <atomic>
#include <future>
#include <thread>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "epochal/store.h"
#include "replay/directory/scratch.h"
#include "tests/support/basics.h"
#include "tests/support/command_line.h"
#include "tests/support/generator.h"

namespace epochal::test {
namespace {

using testing::HasSubstr;

uint64_t IndexIn(const std::string& json) {
  return std::stoull(json.substr(json.find(R"("index":)") + 8));
}

// Follows a store by applying the same lines in memory.
class Reference {
 public:
  explicit Reference(size_t operations) : lines_(AcceptedOperations(1, operations)) {}

  const std::vector<std::string>& lines() const { return lines_; }
  uint64_t index() const { return state_.index; }
  std::string Rest() const {
    return JoinLines({lines_.begin() + static_cast<int>(index()), lines_.end()});
  }

  void ExpectPrefix(const std::string& store, uint64_t acknowledged) {
    const std::string dump = DumpOf(store);
    ASSERT_GE(IndexIn(dump), std::max(acknowledged, index()));
    while (index() < IndexIn(dump)) Must(ApplyLine(lines_.at(index()), state_));
    ASSERT_EQ(dump, Dump(state_));
  }

 private:
  const std::vector<std::string> lines_;
  state::State state_;
};

TEST(Crash, AWriterThatIsKilledAgainAndAgainLosesNothingThatItAcknowledged) {
  constexpr size_t kKills = kSanitized ? 10 : 100;
  constexpr size_t kLinesPerKill = 200;
  const replay::Scratch store;
  Succeed({"init", store.path(), "--level", "1"});
  Reference reference(kKills * kLinesPerKill);
  Random random(1);
  for (size_t kill = 0; kill < kKills && !HasFailure(); ++kill) {
    const auto writer = StartWriter(store.path());
    // A line at a time, so that the kill finds operations at every stage.
    const std::jthread feeder([&, first = reference.index()] {
      for (size_t i = 0; i < kLinesPerKill && writer->Write(reference.lines()[first + i] + "\n");
           ++i) {
        std::this_thread::sleep_for(std::chrono::microseconds(20));
      }
    });
    uint64_t acknowledged = 0;
    for (int64_t left = 1 + static_cast<int>(random.Below(kLinesPerKill / 2));
         const auto answer = writer->ReadLine();) {
      acknowledged = IndexIn(*answer);
      if (--left == 0) writer->Kill();
    }
    EXPECT_EQ(writer->Wait(), 128 + SIGKILL);
    reference.ExpectPrefix(store.path(), acknowledged);

    if (kill % 4 != 3) continue;
    const auto checkpoint =
        Must(tools::Process::Start({EpochalPath(), "checkpoint", store.path(), "--trim"}, {}));
    std::this_thread::sleep_for(std::chrono::microseconds(random.Below(15'000)));
  }
  Succeed({"verify", store.path()});
}

// A limit on the size of files fails writes as a full disk does, LMDB's too, and needs no root.
TEST(Crash, AFullDiskRefusesCleanlyAndWritingGoesOnOnceThereIsRoom) {
  const replay::Scratch store;
  Reference reference(3000);
  const auto run = [&](uint64_t bytes, const std::string& command, const std::string& input) {
    return RunProgram({"prlimit", fmt::format("--fsize={}", bytes), EpochalPath(), command,
                       store.path(), "--json"},
                      input);
  };
  Succeed({"init", store.path(), "--level", "1"});
  for (const uint64_t bytes : {10'000, 50'000, 130'000, 300'001}) {
    SCOPED_TRACE(bytes);
    const Ran ran = run(bytes, "apply", reference.Rest());
    const std::vector<std::string> answers = SplitLines(ran.out);
    EXPECT_EQ(ran.exit, 5);
    ASSERT_THAT(answers.back(),
                testing::AllOf(HasSubstr(R"("error":"io")"), HasSubstr("make room")));
    const uint64_t acknowledged = reference.index() + answers.size() - 1;
    reference.ExpectPrefix(store.path(), acknowledged);
    EXPECT_EQ(reference.index(), acknowledged);
  }
  for (const uint64_t bytes : {8192, 10'000, 16'384}) {
    EXPECT_EQ(run(bytes, "checkpoint", "").exit, 5) << bytes;
    EXPECT_THAT(ReadTree(store / "images"), testing::IsEmpty());
    Succeed({"verify", store.path()});
  }
  Succeed({"apply", store.path()}, reference.Rest());
  Succeed({"checkpoint", store.path()});
  reference.ExpectPrefix(store.path(), reference.lines().size());
}

TEST(Crash, InspectionBesideABusyTrimmingWriterRaisesNoAlarm) {
  const replay::Scratch scratch;
  const auto store =
      Must(Store::Create(scratch.path(), {.history_bytes = 0, .segment_bytes = 100'000}));
  Must(store->Commit(CreateTable{"t"}));
  Must(store->Commit(StartConsuming{"t", 0, "s"}));
  std::atomic<bool> done = false;
  auto writer = std::async(std::launch::async, [&] {
    uint64_t checkpoints = 0;
    for (int64_t round = 1; !done; ++round) {
      AddRecords batch{.table = "t", .segment = "s"};
      for (int i = 0; i < round % 7 * 100; ++i) batch.records.Add({std::to_string(i), round});
      Must(store->Commit(batch));
      if (round % 20 == 0 && Must(store->Checkpoint()) > 0) ++checkpoints;
    }
    return checkpoints;
  });
  for (int round = 0; round < (kSanitized ? 10 : 100) && !HasFailure(); ++round) {
    for (const char* command : {"dump", "log", "verify", "replay"}) {
      const Ran ran = Epochal({command, scratch.path()});
      EXPECT_EQ(ran.exit, 0) << command;
      EXPECT_EQ(ran.err, "") << command;
    }
  }
  done = true;
  EXPECT_GT(writer.get(), 2U);
}

}  // namespace
}  // namespace epochal::test
