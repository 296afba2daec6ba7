// What every implementation of the journal owes its users.
#include <future>

#include "base/mutex.h"
#include "journal/etcd/listing.h"
#include "journal/etcd/writer.h"
#include "journal/local/writer.h"
#include "servers/etcd.h"
#include "tests/support/basics.h"
#include "tests/support/needs.h"

namespace epochal::test {
namespace {

using journal::Appender;
using journal::Position;
using Records = std::vector<std::string>;

constexpr journal::Identity kIdentity{{1, 2}, 3};
constexpr uint64_t kStart = 1000;

class Contract : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "Files")
      return Must(journal::Writer::Create(fs_, directory_.path(), kIdentity, {kStart, 0}));
    NEEDS_PROGRAM("etcd");
    cluster_.emplace(tools::Etcd::Settings());
    keys_ = std::make_shared<journal::etcd::Keyspace>(
        journal::etcd::Connection{cluster_->endpoints()}, "p");
    Must(Must(journal::etcd::Term::Bootstrap(keys_, {kStart, 0}))->Reveal(kIdentity, ""));
  }

  std::unique_ptr<journal::Journal> List() const {
    if (keys_ == nullptr)
      return std::make_unique<journal::Listing>(Must(journal::List(fs_, directory_.path())));
    return std::make_unique<journal::etcd::Listing>(keys_, Must(keys_->Look()), term_);
  }

  std::unique_ptr<Appender> Continue() {
    if (keys_ != nullptr) term_ = Must(journal::etcd::Term::Take(keys_, {"writer"}));
    const auto listed = List();
    const auto cursor = listed->Read({.after = listed->earliest_index()});
    for (journal::Chunk chunk; Must(cursor->Read(chunk));) {
    }
    return Must(listed->Continue(cursor->end(), {.log_bytes = 16 * journal::kBlockBytes}, stop_));
  }

  // etcd trims only up to a bundle.
  void Vouch(Position position) const {
    if (term_ != nullptr)
      Must(journal::etcd::RecordCheckpoint(*term_, position.index,
                                           {position.checksum, 1, "bundle"}));
  }

  uint64_t Queue(Appender& writer, const std::string& record) {
    QueueRecord(writer, ++index_, record);
    return index_;
  }
  void Commit(Appender& writer, const std::string& record) {
    Must(writer.WaitDurable(Queue(writer, record)));
  }

  static absl::StatusOr<Records> Read(const journal::Journal& from, const journal::Range& range) {
    const auto cursor = from.Read(range);
    Records records;
    for (journal::Chunk chunk;;) {
      const absl::StatusOr<bool> more = cursor->Read(chunk);
      if (!more.ok()) return more.status();
      if (!*more) return records;
      for (const journal::Record& record : chunk.records) {
        records.emplace_back(record.bytes);
        Require(record.index == range.after + records.size() && record.time > 0 &&
                    reinterpret_cast<uintptr_t>(record.bytes.data()) % 8 == 0,
                "a record is out of place");
      }
    }
  }

 private:
  journal::FileSystem& fs_ = journal::FileSystem::Posix();
  journal::StopSignal stop_;
  uint64_t index_ = kStart;
  const replay::Scratch directory_;
  std::optional<tools::Etcd> cluster_;
  std::shared_ptr<journal::etcd::Keyspace> keys_;
  std::shared_ptr<journal::etcd::Term> term_;
};

INSTANTIATE_TEST_SUITE_P(Journal, Contract, testing::Values("Files", "Etcd"),
                         [](const auto& kind) { return kind.param; });

TEST_P(Contract, RecordsOfAnySizeComeBackFromAnyIndex) {
  EXPECT_EQ(List()->identity(), kIdentity);
  const auto writer = Continue();
  Random random(1);
  Records records;
  for (const size_t size : {32 << 20, 0, 1, 7, 8, 4031, 4032, 4033, 60'000, 524'224, 524'225, 5}) {
    Commit(*writer, records.emplace_back(random.Bytes(size)));
  }
  // These share a frame, which ends in zeros.
  for (const size_t size : {3, 600'000, 10'000}) Queue(*writer, records.emplace_back(size, '\0'));
  Must(writer->Drain(UINT64_MAX));
  for (uint64_t after = kStart; !records.empty(); ++after, records.erase(records.begin())) {
    EXPECT_TRUE(Must(Read(*List(), {.after = after})) == records) << after;
  }
  EXPECT_TRUE(Must(Read(*List(), {.after = kStart + 999})).empty());
}

TEST_P(Contract, ConcurrentCommitsKeepTheirIndexesAcrossWriters) {
  Records expected;
  for (int generation = 0; generation < 2; ++generation) {
    const auto writer = Continue();
    Mutex order;
    std::vector<std::future<void>> threads(8);
    for (auto& thread : threads) {
      thread = std::async(std::launch::async, [&] {
        for (int i = 0; i < 60; ++i) {
          MutexLock lock(order);
          const uint64_t index =
              Queue(*writer, expected.emplace_back(std::to_string(expected.size())));
          lock.Unlock();
          Must(writer->WaitDurable(index));
        }
      });
    }
    for (auto& thread : threads) thread.get();
    // One frame of more records than a reader expects in one.
    for (int i = 0; i < 1000; ++i) Queue(*writer, expected.emplace_back("x"));
    Must(writer->Close());
    EXPECT_EQ(List()->acknowledged(), kStart + expected.size());
  }
  EXPECT_EQ(Must(Read(*List(), {.after = kStart})), expected);
}

TEST_P(Contract, ATrimSparesEarlierReadersAndAReadStartsOnlyFromItsOwnHistory) {
  const auto writer = Continue();
  Commit(*writer, "old");
  const Position image = Must(writer->Rotate());
  EXPECT_EQ(Must(writer->Rotate()), image);
  EXPECT_TRUE(absl::IsDataLoss(Read(*List(), {image.index, image.checksum + 1}).status()));
  Commit(*writer, "new");
  const auto before = List();
  Vouch(image);
  Must(writer->Trim(image.index + 1));
  EXPECT_EQ(Must(Read(*before, {.after = kStart})), (Records{"old", "new"}));

  const auto after = List();
  EXPECT_EQ(after->earliest_index(), image.index);
  EXPECT_EQ(Must(Read(*after, {image.index, image.checksum})), Records{"new"});
  for (const journal::Range& range : {journal::Range{kStart},
                                      {image.index, image.checksum + 1},
                                      {image.index, {}, image.index + 2}}) {
    EXPECT_TRUE(absl::IsDataLoss(Read(*after, range).status())) << range.after;
  }
}

}  // namespace
}  // namespace epochal::test
