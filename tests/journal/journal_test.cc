#include <fcntl.h>
#include <unistd.h>

#include <future>

#include <gtest/gtest.h>

#include "base/boundaries.h"
#include "journal/local/writer.h"
#include "replay/directory/scratch.h"
#include "tests/support/basics.h"

namespace epochal::test {
namespace {

using journal::FileSystem;
using journal::GroupCommit;
using journal::kBlockBytes;

class Journal : public testing::Test {
 protected:
  std::unique_ptr<journal::Writer> Create(uint64_t after, uint64_t segment_bytes) {
    index_ = after;
    Must(journal::Writer::Create(fs_, directory_.path(), {{1, 2}, 1}, {after, 0}));
    const journal::Listing listing = Must(journal::List(fs_, directory_.path()));
    journal::Reader reader(listing, {.after = after});
    journal::Chunk chunk;
    EXPECT_FALSE(Must(reader.Read(chunk)));
    return Must(journal::Writer::Open(listing, reader.end(), {segment_bytes}, stop_));
  }

  void Commit(journal::Writer& writer, const std::string& record) {
    QueueRecord(writer, ++index_, record);
    Must(writer.WaitDurable(index_));
  }

  std::vector<std::string> ReadAfter(uint64_t after) {
    const journal::Listing listing = Must(journal::List(fs_, directory_.path()));
    journal::Reader reader(listing, {.after = after});
    std::vector<std::string> records;
    for (journal::Chunk chunk; Must(reader.Read(chunk));) {
      for (const journal::Record& record : chunk.records) {
        records.emplace_back(record.bytes);
        EXPECT_EQ(record.index, after + records.size());
      }
    }
    return records;
  }

  FileSystem& fs_ = FileSystem::Posix();
  journal::StopSignal stop_;
  uint64_t index_ = 0;
  const replay::Scratch directory_;
};

TEST_F(Journal, NeverRewritesABlockThatHoldsAcknowledgedBytes) {
  const auto writer = Create(0, 1 << 20);
  const std::string path = journal::LogPath(directory_.path(), 1);
  Commit(*writer, "first");
  const std::string before = ReadFile(path).substr(0, 2 * kBlockBytes);
  Commit(*writer, "second");
  Must(writer->Close());
  EXPECT_EQ(ReadFile(path).size(), 3 * kBlockBytes);
  EXPECT_TRUE(ReadFile(path).starts_with(before));
}

TEST_F(Journal, StrayBytesAfterASegmentsLastFrameAreAFlawThatHidesNothing) {
  const auto writer = Create(0, 1 << 20);
  Commit(*writer, "first");
  Must(writer->Rotate());
  Commit(*writer, "second");
  const std::string path = journal::LogPath(directory_.path(), 1);
  WriteFile(path, ReadFile(path) + "stray");
  const journal::Listing listing = Must(journal::List(fs_, directory_.path()));
  journal::Reader reader(listing, {});
  for (journal::Chunk chunk; Must(reader.Read(chunk));) {
  }
  EXPECT_EQ(reader.end().position.index, 2);
  EXPECT_EQ(reader.flaws().size(), 1);
}

TEST_F(Journal, AMarkWithSlotsOfTwoStoresIsDamaged) {
  Create(0, 1 << 20);
  const auto file = Must(
      journal::File::Open(fs_, journal::MarkPath(directory_.path()), journal::File::Mode::kWrite));
  Must(journal::WriteMark(file, {{{3, 4}, 1}, 9, 1, 1, {}}));
  EXPECT_TRUE(absl::IsDataLoss(journal::List(fs_, directory_.path()).status()));
}

TEST_F(Journal, AFrameThatCountsMoreRecordsThanItHasGivesNone) {
  journal::FrameBuilder builder;
  builder.Add("only");
  const std::string_view frame = builder.Seal({}, {}, 0);
  auto header = journal::Load<journal::FrameHeader>(frame.data());
  header.records = 1000;
  std::vector<journal::Record> records;
  EXPECT_FALSE(journal::ParseFrameBody(header, frame, records));
  EXPECT_TRUE(records.empty());
}

TEST_F(Journal, NoFileTakesThePlaceOfAClosedStandardStream) {
  const int saved = dup(STDIN_FILENO);
  close(STDIN_FILENO);
  const int64_t fd = fs_.Open({.path = directory_.path()}, O_RDONLY);
  EXPECT_GT(fd, STDERR_FILENO);
  fs_.Close(static_cast<int>(fd));
  dup2(saved, STDIN_FILENO);
  close(saved);
}

TEST_F(Journal, IsReadPastTheNumberOfFilesThatAListingHoldsOpen) {
  const auto writer = Create(0, 2 * kBlockBytes);
  for (int i = 0; i < 230; ++i) Commit(*writer, "record");
  EXPECT_EQ(Must(journal::ListLogs(fs_, directory_.path())).size(), 230U);
  EXPECT_EQ(ReadAfter(0).size(), 230U);
}

TEST_F(Journal, AFrameStoresEachHeadOnce) {
  const auto writer = Create(0, 1 << 20);
  const std::array<std::string, 2> names = {std::string(3000, 'a'), std::string(3000, 'b')};
  std::array<journal::Head, 2> heads = {{{names[0]}, {names[1]}}};
  for (int frame = 0; frame < 2; ++frame) {
    for (size_t i = 0; i < 50; ++i) {
      const std::string_view record = "record";
      journal::Run run(heads[(i + frame) % 2], record);
      journal::Room room;
      Reserve(*writer, run.space(), room);
      writer->Append(++index_, run, room);
    }
    Commit(*writer, "plain");
  }
  EXPECT_EQ(writer->disk_bytes(), 4 * kBlockBytes);

  const journal::Listing listing = Must(journal::List(fs_, directory_.path()));
  journal::Reader reader(listing, {.after = 49});
  std::vector<std::string> read;
  for (journal::Chunk chunk; Must(reader.Read(chunk));) {
    for (const journal::Record& record : chunk.records) read.emplace_back(record.head);
  }
  ASSERT_EQ(read.size(), 53U);
  read.resize(4);
  EXPECT_EQ(read, (std::vector<std::string>{names[1], "", names[1], names[0]}));
}

TEST_F(Journal, ALargeRunTakesSeveralFramesInItsPlace) {
  const auto writer = Create(0, 64 << 20);
  std::vector<std::string> expected = {"before"};
  for (char fill = 'a'; fill < 'g'; ++fill) expected.emplace_back(3 << 20, fill);
  const std::vector<std::string_view> large(expected.begin() + 1, expected.end());
  QueueRecord(*writer, 1, "before");
  journal::Run run(large);
  journal::Room room;
  Reserve(*writer, run.space(), room);
  writer->Append(2, run, room);
  QueueRecord(*writer, 8, expected.emplace_back("after"));
  Must(writer->WaitDurable(2));
  EXPECT_EQ(writer->durable_index(), 4U);
  Must(writer->WaitDurable(8));
  EXPECT_EQ(writer->backlog(), 0U);
  EXPECT_TRUE(ReadAfter(0) == expected);
}

TEST_F(Journal, RoomsAddUpAndMoveToTheNextLogFile) {
  const auto writer = Create(0, 64 << 20);
  const auto size_of_log = [this](uint64_t first) {
    return std::filesystem::file_size(journal::LogPath(directory_.path(), first));
  };
  constexpr uint64_t kSpace = 2 << 20;
  Commit(*writer, "first");
  journal::Room kept;
  Reserve(*writer, kSpace, kept);
  {
    journal::Room given_back;
    Reserve(*writer, kSpace, given_back);
    EXPECT_GE(size_of_log(1), 2 * kSpace);
  }
  Must(writer->Rotate());
  EXPECT_EQ(size_of_log(1), 2 * kBlockBytes);
  EXPECT_EQ(size_of_log(2), kBlockBytes + kSpace);
}

// A group commit whose first frame stays in flight until the test says how it ends.
class Groups : public testing::Test {
 protected:
  Groups() {
    Append("first");
    first_ = std::async(std::launch::async, [this] { return group_.WaitDurable(1); });
    in_flight_.get_future().wait();
  }

  uint64_t Append(std::string_view record) {
    AppendAt(++index_, record);
    return index_;
  }
  void AppendAt(uint64_t index, std::string_view record) {
    journal::Run run({&record, 1});
    journal::Room room;
    group_.Promise(run.space(), room);
    group_.Append(index, run, room);
  }

  uint64_t index_ = 0;
  journal::StopSignal stop_;
  std::promise<void> in_flight_;
  std::promise<absl::Status> outcome_;
  std::vector<uint32_t> frames_;  // Their numbers of records.
  GroupCommit group_{0,
                     [this](journal::FrameBuilder& frame, uint64_t /*last_index*/) {
                       frames_.push_back(frame.records());
                       if (frames_.size() > 1) return absl::OkStatus();
                       in_flight_.set_value();
                       return outcome_.get_future().get();
                     },
                     std::chrono::seconds(1), stop_};
  std::future<absl::Status> first_;
};

TEST_F(Groups, CommitsThatArriveDuringASyncShareTheNext) {
  std::vector<std::future<absl::Status>> waits(5);
  for (auto& wait : waits) {
    wait = std::async(std::launch::async, &GroupCommit::WaitDurable, &group_, Append("later"));
  }
  outcome_.set_value(absl::OkStatus());
  for (auto& wait : waits) Must(wait.get());
  EXPECT_EQ(frames_, (std::vector<uint32_t>{1, 5}));
}

TEST_F(Groups, AFrameDoesNotWaitForEverForAThreadThatHasLeft) {
  auto second = std::async(std::launch::async, &GroupCommit::WaitDurable, &group_, Append("later"));
  outcome_.set_value(absl::OkStatus());
  Must(second.get());
  for (int i = 0; i < 3; ++i) Must(group_.WaitDurable(Append("alone")));
  EXPECT_EQ(frames_, std::vector<uint32_t>(5, 1));
}

TEST_F(Groups, AWriteThatThrowsLeavesNobodyWaiting) {
  const uint64_t later = Append("later");
  outcome_.set_exception(std::make_exception_ptr(std::bad_alloc()));
  EXPECT_TRUE(absl::IsUnknown(first_.get()));
  EXPECT_TRUE(absl::IsUnavailable(group_.WaitDurable(later)));
}

TEST_F(Groups, AStopOfTheStoreLetsQueuedRecordsThrough) {
  const uint64_t later = Append("later");
  const absl::Status stopped = stop_.Stop(absl::DataLossError("a page is damaged"));
  outcome_.set_value(absl::OkStatus());
  Must(group_.WaitDurable(later));
  EXPECT_EQ(stop_.status(), stopped);
}

TEST_F(Groups, ABrokenInvariantLetsNoMoreThroughAndLeavesNobodyWaiting) {
  std::vector<std::future<absl::Status>> waits(3);
  for (auto& wait : waits)
    wait = std::async(std::launch::async, &GroupCommit::WaitDurable, &group_, Append("later"));
  const absl::Status skipped = OperationStep([this] {
    AppendAt(index_ + 2, "after a gap");
    return absl::OkStatus();
  });
  EXPECT_EQ(ReasonOf(skipped), Reason::kInternal);
  const absl::Status stopped = stop_.StopIfBroken(skipped);
  EXPECT_EQ(ReasonOf(stopped), Reason::kStopped);
  outcome_.set_value(absl::OkStatus());
  Must(first_.get());
  for (auto& wait : waits) EXPECT_EQ(wait.get(), stopped);
  EXPECT_EQ(frames_.size(), 1U);
}

TEST_F(Groups, AFailedFrameIsUnknownIsNeverRetriedAndStopsTheRest) {
  const uint64_t later = Append("later");
  outcome_.set_value(absl::UnavailableError("the disk broke"));
  EXPECT_TRUE(absl::IsUnknown(first_.get()));
  EXPECT_TRUE(absl::IsUnavailable(group_.WaitDurable(later)));
  EXPECT_TRUE(absl::IsUnavailable(group_.Drain()));
  EXPECT_EQ(frames_.size(), 1U);
}

}  // namespace
}  // namespace epochal::test
