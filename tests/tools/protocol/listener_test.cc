// A host that listens, and clients that behave badly.
#include "epochal/listener.h"

#include <sys/resource.h>

#include <csignal>
#include <deque>
#include <filesystem>
#include <future>

#include <gmock/gmock.h>

#include "epochal/log_reader.h"
#include "epochal/store.h"
#include "replay/directory/layout.h"
#include "replay/directory/scratch.h"
#include "tests/tools/protocol/peer.h"

namespace epochal::test {
namespace {

using testing::HasSubstr;

constexpr const char* kReadIndex = R"({"read":"index"})";

class Listening : public testing::Test {
 protected:
  // A read whose answer has some megabytes, far more than a socket holds.
  static std::string LargeRead() {
    std::string line = R"({"read":"keys","table":"t","keys":["a")";
    for (int i = 0; i < 50'000; ++i) line += R"(,"a")";
    return line + "]}\n";
  }

  void ExpectAllIsWell() {
    const uint64_t index = Must(store_->Commit(AddRecords{"t", 0, "s0", {{"a", 999}}})).index;
    EXPECT_EQ(Must(store_->Checkpoint()), index);
    EXPECT_EQ(Peer(path_).Ask(kReadIndex)["index"], index);
  }

  const replay::Scratch scratch_;
  const std::string path_ = Fill(scratch_ / "store", kSampleStore);
  std::unique_ptr<Store> store_ = Must(Store::Open(path_));
  std::unique_ptr<Listener> listener_ = Must(Listener::Start(*store_));
};

TEST_F(Listening, AnOperatorInvalidatesAViewWhileTheHostCommits) {
  std::atomic<bool> invalidated = false;
  auto host = std::async(std::launch::async, [&] {
    int64_t commits = 0;
    for (bool last = false; !last; ++commits) {
      last = invalidated;
      Must(store_->Commit(AddRecords{"t", 0, "s0", {{"k", commits}}}));
    }
    return commits;
  });
  while (Must(store_->GetIndex()) == 6) std::this_thread::yield();
  EXPECT_EQ(Epochal({"get", path_, "--mv", "v", "--partition", "p1"}).exit, 0);
  const Ran ran =
      Epochal({"apply", path_, "--json"}, R"({"op":"invalidateMv","mv":"v","reason":"bad load"})");
  EXPECT_EQ(Must(store_->GetUsability("v", "p1")).reason, "bad load");
  invalidated = true;
  const int64_t commits = host.get();
  ASSERT_EQ(ran.exit, 0) << ran.err;
  EXPECT_EQ(Epochal({"get", path_, "--mv", "v", "--partition", "p1"}).exit, 1);

  store_.reset();
  const uint64_t index = Json::parse(ran.out)["index"];
  LogReader log = Must(LogReader::Open(path_, {.from = index - 1, .to = index + 1}));
  for (const size_t kind :
       {AlternativeOf<AddRecords>(), AlternativeOf<InvalidateMv>(), AlternativeOf<AddRecords>()}) {
    ASSERT_TRUE(Must(log.Next()));
    EXPECT_EQ(Must(log.operation()).index(), kind);
  }
  EXPECT_EQ(Must(Snapshot::Open(path_)).index(), 7 + commits);
}

TEST_F(Listening, TheHostDecidesWhatItLetsIn) {
  const std::string set = R"({"op":"setAttributes","mv":"v","set":{"a":"b"}})";
  const std::string drop = R"({"op":"dropMv","mv":"v"})";
  const std::string checkpoint = R"({"do":"checkpoint"})";
  const auto error_of = [this](const std::string& request) {
    return Peer(path_).Ask(request).value("error", "");
  };
  EXPECT_EQ(error_of(set), "");
  EXPECT_EQ(error_of(checkpoint), "");
  EXPECT_EQ(error_of(R"({"op":"atomic","operations":[)" + set + "]}"), "");
  EXPECT_EQ(error_of(R"({"op":"atomic","operations":[)" + set + "," + drop + "]}"), "refused");
  EXPECT_EQ(error_of(R"({"op":"dropMv"})"), "invalid");
  EXPECT_THAT(Epochal({"apply", path_}, drop).err,
              HasSubstr("It lets in invalidateMv, setAttributes"));
  EXPECT_THAT(Refusal({"upgrade", path_}), HasSubstr("does not let it in"));

  EXPECT_EQ(ErrorOf(Listener::Start(*store_).status()), Error::kExists);
  EXPECT_EQ(error_of(kReadIndex), "") << "the second took the socket away";
  listener_.reset();
  EXPECT_THAT(Listener::Start(*store_, {.operations = {"dropMV"}}).status().ToString(),
              HasSubstr("\"dropMv\""));
  listener_ = Must(Listener::Start(*store_, {.operations = {"dropMv"}, .checkpoints = false}));
  EXPECT_EQ(error_of(set), "refused");
  EXPECT_EQ(error_of(checkpoint), "refused");
  EXPECT_EQ(error_of(drop), "");
}

TEST_F(Listening, AReadWaitsUntilWhatItSawIsDurable) {
  store_.reset();
  store_ = Must(Store::Open(path_, {.flush_delay = std::chrono::hours(1)}));
  listener_ = Must(Listener::Start(*store_));
  Must(store_->provisional().Commit(AddRecords{"t", 0, "s0", {{"a", 999}}}));
  Peer peer(path_);
  EXPECT_EQ(peer.Ask(R"({"read":"views"})")["index"], 6);
  EXPECT_EQ(peer.Ask(R"({"read":"table","table":"t"})")["index"], 7);
  EXPECT_EQ(Must(Snapshot::Open(path_)).index(), 7U);
}

TEST_F(Listening, SlowClientsHoldUpNobodyNorTheClose) {
  Peer silent(path_);
  Peer dripping(path_);
  dripping.Send(R"({"read":"in)");
  Peer deaf(path_);
  deaf.Send(LargeRead());
  deaf.Flood(std::string(kReadIndex) + "\n");
  ExpectAllIsWell();
  dripping.Send("dex\"}\n{\"op\":\"invalidateMv\",\"mv\":\"v\",\"reason\":\"\"}");
  EXPECT_EQ(dripping.Receive()["index"], 7);

  Must(store_->Close());
  EXPECT_FALSE(std::filesystem::exists(replay::SocketPath(path_)));
  EXPECT_EQ(dripping.Receive(), nullptr);
  EXPECT_EQ(Must(Snapshot::Open(path_)).index(), 7U) << "a line that was not ended was applied";
  EXPECT_FALSE(Listener::Start(*store_).ok());
}

TEST_F(Listening, AnEndlessLineIsRefusedAndAnEndlessStreamSharesTheWriter) {
  Peer endless(path_);
  const std::string megabyte(1 << 20, 'x');
  for (int i = 0; i < 80; ++i) ASSERT_TRUE(endless.Send(megabyte));
  EXPECT_EQ(endless.Receive()["error"], "limit");
  EXPECT_EQ(endless.Ask("\n" + std::string(kReadIndex))["line"], 2);

  auto asking = std::async(std::launch::async, [&] {
    while (endless.Send(LargeRead())) {
    }
  });
  auto hearing = std::async(std::launch::async, [&] {
    while (endless.Receive() != nullptr) {
    }
  });
  ExpectAllIsWell();
  store_.reset();
}

TEST_F(Listening, VanishingClientsRaiseNoSignal) {
  const auto before = std::signal(SIGPIPE, SIG_DFL);
  for (int i = 0; i < 10; ++i) {
    Peer(path_).Send("");
    Peer(path_).Send(R"({"op":"invalidateMv","mv":"v","rea)");
    Peer(path_).Send(LargeRead());
    Peer(path_).Flood(std::string(kReadIndex) + "\n");
  }
  Peer last_line(path_);
  last_line.Send(kReadIndex);
  last_line.EndRequests();
  EXPECT_EQ(last_line.Receive()["index"], 6);
  EXPECT_EQ(last_line.Receive(), nullptr);
  ExpectAllIsWell();
  listener_.reset();
  std::signal(SIGPIPE, before);
}

TEST_F(Listening, IdleClientsGiveWayToNewOnesBeforeOneThatWorks) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  const rlimit few{160, files.rlim_max};  // So at most 40 clients.
  setrlimit(RLIMIT_NOFILE, &few);
  Peer working(path_);
  EXPECT_EQ(working.Ask(kReadIndex)["ok"], true);
  std::deque<Peer> idle;
  for (int i = 0; i < 60; ++i) {
    idle.emplace_back(path_);
    EXPECT_EQ(Peer(path_).Ask(kReadIndex)["ok"], true);
  }
  EXPECT_EQ(working.Ask(kReadIndex)["ok"], true);
  EXPECT_EQ(idle.front().Receive(), nullptr);

  // Once the idle ones have all asked something, they go before one that has just come.
  for (Peer& peer : idle) peer.Ask(kReadIndex);
  Peer first(path_);
  for (int i = 0; i < 5; ++i) EXPECT_EQ(idle.emplace_back(path_).Ask(kReadIndex)["ok"], true);
  EXPECT_EQ(first.Ask(kReadIndex)["ok"], true);
  setrlimit(RLIMIT_NOFILE, &files);
}

TEST_F(Listening, ClientsThatTieUpTooMuchMemoryAreEnded) {
  const std::string start = R"({"read":"index")" + std::string(60 << 20, ' ');
  std::deque<Peer> hoarders;
  for (int i = 0; i < 6; ++i) hoarders.emplace_back(path_).Send(start);
  ExpectAllIsWell();
  int ended = 0;
  for (Peer& hoarder : hoarders) ended += hoarder.Ask("}") == nullptr ? 1 : 0;
  EXPECT_THAT(ended, testing::AllOf(testing::Ge(1), testing::Le(2)));
}

TEST_F(Listening, ALongRequestCountsForAsLongAsItsAnswerIsUnread) {
  const std::string request = std::string(30 << 20, ' ') + LargeRead();
  std::deque<Peer> deaf;
  for (int i = 0; i < 2; ++i) {
    deaf.emplace_back(path_).Send(request);
    deaf.back().AwaitBytes();
  }
  // The second may have found the first between two waits, but the third cannot find both so.
  Peer third(path_);
  EXPECT_EQ(third.Ask(request.substr(0, request.size() - 1))["ok"], true);
  EXPECT_TRUE(deaf[0].Receive() == nullptr || deaf[1].Receive() == nullptr);
}

TEST_F(Listening, RequestsThatAreStillQueuedDoNotDelayTheClose) {
  Peer peer(path_);
  peer.Send(JoinLines(std::vector<std::string>(3000, R"({"do":"checkpoint"})")));
  EXPECT_EQ(peer.Receive()["ok"], true);
  auto closing = std::async(std::launch::async, [this] { Must(store_->Close()); });
  while (peer.Receive() != nullptr) {
  }
  closing.get();
  EXPECT_LT(Must(store_->GetMetrics()).checkpoints.count(), 3000U);
}

TEST_F(Listening, TheListenerAndTheStoreMayEndAtOnce) {
  for (int i = 0; i < 20; ++i) {
    Peer peer(path_);
    peer.Flood(std::string(kReadIndex) + "\n");
    auto other = std::async(std::launch::async, [this] { listener_.reset(); });
    store_.reset();
    other.get();
    store_ = Must(Store::Open(path_));
    listener_ = Must(Listener::Start(*store_));
  }
  ExpectAllIsWell();
}

TEST_F(Listening, TheFilesAnswerOnceTheHostsStoreHasStopped) {
  std::filesystem::remove(path_ + "/lock");
  while (store_->Health().ok()) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_EQ(Peer(path_).Ask(R"({"read":"metrics"})")["health"]["reason"], "stopped");
  const Ran info = Epochal({"info", path_});
  EXPECT_EQ(info.exit, 0);
  EXPECT_THAT(info.err, HasSubstr("so its files are read"));
  EXPECT_EQ(Epochal({"apply", path_}, R"({"op":"invalidateMv","mv":"v","reason":""})").exit, 5);
}

}  // namespace
}  // namespace epochal::test
