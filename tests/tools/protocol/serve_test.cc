// `epochal serve`, and the commands that go through a writer's socket.
#include <filesystem>

#include <gmock/gmock.h>

#include "replay/directory/layout.h"
#include "replay/directory/scratch.h"
#include "tests/tools/protocol/peer.h"

namespace epochal::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Serve : public testing::Test {
 protected:
  const replay::Scratch scratch_;
  const std::string store_ = Fill(scratch_ / "store", kSampleStore);
  const std::string socket_ = replay::SocketPath(store_);
};

TEST_F(Serve, ItHoldsTheStoreUntilSigtermAndLeavesNoSocket) {
  const auto server = StartServer(store_);
  EXPECT_EQ(fs::status(socket_).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_THAT(Refusal({"serve", store_}, "", 5), HasSubstr("another writer"));
  Peer peer(store_);
  EXPECT_EQ(peer.Ask(R"({"op":"dropMv","mv":"v"})"), R"({"line":1,"ok":true,"index":7})"_json);
  EXPECT_EQ(peer.Ask("[")["error"], "invalid");
  EXPECT_EQ(peer.Ask(R"({"read":"index"})")["line"], 3) << "a refusal ends nothing";
  server->Kill(SIGTERM);
  EXPECT_EQ(server->Wait(), 0);
  EXPECT_EQ(peer.Receive(), nullptr);
  EXPECT_FALSE(fs::exists(socket_));
  EXPECT_THAT(Refusal({"serve", scratch_ / "none"}), HasSubstr("not a store"));
}

TEST_F(Serve, InfoComesFromTheWriterWithItsHealthAndMetrics) {
  const Json from_files = JsonOf({"info", store_});
  const std::string table = Succeed({"info", store_});
  const auto server = StartServer(store_);
  Json live = JsonOf({"info", store_});
  EXPECT_EQ(Peer(store_).Ask(R"({"read":"info"})")["info"], live);
  EXPECT_EQ(live["health"], R"({"ok":true})"_json);
  EXPECT_EQ(live["metrics"]["durableIndex"], 6);
  for (const auto& [name, member] : from_files.items()) {
    if (name != "files") {
      EXPECT_EQ(live[name], member) << name;
    }
  }
  EXPECT_EQ(live["files"].size(), from_files["files"].size());
  EXPECT_THAT(
      Succeed({"info", store_}),
      testing::AllOf(HasSubstr("is healthy"), HasSubstr(table.substr(table.find("\nview")))));

  Fill(store_, {R"({"op":"createMv","mv":"w"})"});
  const std::string metrics = Succeed({"info", store_, "--prometheus"});
  for (const char* line :
       {"epochal_writer_listens 1\n", "epochal_commit_seconds_count 1\n",
        "epochal_sync_seconds_bucket{le=\"+Inf\"} 1\n", "epochal_table_keys{table=\"t\"} 4\n"}) {
    EXPECT_THAT(metrics, HasSubstr(line));
  }
}

TEST_F(Serve, InfoAndGetReadNoJournalWhileAWriterListens) {
  const auto server = StartServer(store_);
  const auto log =
      Must(journal::File::Open({}, journal::LogPath(store_, 1), journal::File::Mode::kWrite));
  Must(log.Write(journal::kBlockBytes + 60, "spoilt"));
  EXPECT_EQ(Epochal({"dump", store_}).exit, 3);
  EXPECT_EQ(JsonOf({"info", store_})["index"], 6);
  EXPECT_EQ(JsonOf({"get", store_, "--table", "t", "--key", "a"})["index"], 6);
}

TEST_F(Serve, CheckpointAndUpgradeAnswerAsOnAStoreOfTheirOwn) {
  const std::string own = scratch_ / "a";
  const std::string served = scratch_ / "b";
  for (const std::string& store : {own, served}) Succeed({"init", store, "--level", "2"});
  const auto server = StartServer(served, scratch_ / "log");
  const auto expect_same = [&](const std::string& command, std::vector<std::string> options,
                               int exit = 0) {
    options.insert(options.begin(), {command, own});
    Json expected = JsonOf(options, exit);
    options[1] = served;
    Json answer = JsonOf(options, exit);
    for (Json* each : {&expected, &answer}) each->erase("image");
    EXPECT_EQ(answer, expected);
    return answer;
  };
  expect_same("upgrade", {"--level", "3"});
  expect_same("checkpoint", {});
  EXPECT_EQ(expect_same("upgrade", {"--level", "1"})["level"], 3);
  expect_same("upgrade", {"--level", "99"}, 2);
  expect_same("checkpoint", {});
  expect_same("upgrade", {});
  EXPECT_EQ(expect_same("checkpoint", {"--trim"})["earliestIndex"], 2);
}

TEST_F(Serve, ASocketThatSigkillLeftMisleadsNobody) {
  auto server = StartServer(store_);
  const auto pipe = StartWriter(store_);
  pipe->Write("{\"op\":\"createMv\",\"mv\":\"a\"}\n");
  EXPECT_EQ(Json::parse(*pipe->ReadLine())["index"], 7);
  server->Kill();
  server->Wait();
  pipe->Write("{\"op\":\"createMv\",\"mv\":\"b\"}\n");
  EXPECT_EQ(Json::parse(*pipe->ReadLine())["error"], "io") << "it was never sent";
  EXPECT_EQ(pipe->Wait(), 5);

  ASSERT_TRUE(fs::is_socket(socket_));
  const Ran info = Epochal({"info", store_, "--json"});
  EXPECT_EQ(info.err, "");
  EXPECT_EQ(Json::parse(info.out)["index"], 7);
  Succeed({"verify", store_});
  Succeed({"golden", "record", store_, scratch_ / "frozen"});
  server = StartServer(store_);
  EXPECT_EQ(Peer(store_).Ask(R"({"read":"index"})")["index"], 7);
  server->Kill();
  server->Wait();
  Fill(store_, {R"({"op":"createMv","mv":"b"})"});
  EXPECT_FALSE(fs::exists(socket_));
}

TEST_F(Serve, ARequestWhoseWriterDiesBeforeItAnswersIsUnknown) {
  const protocol::Descriptor listening =
      Must(protocol::ListenIn(journal::Disk().Granting({geteuid()}), store_));
  const auto pipe = StartWriter(store_);
  pipe->Write("{\"op\":\"createMv\",\"mv\":\"a\"}\n");
  fcntl(listening.get(), F_SETFL, 0);
  {
    Peer writer{protocol::Descriptor(accept(listening.get(), nullptr, nullptr))};
    EXPECT_EQ(writer.Receive()["do"], "hello");
    writer.Send("{\"line\":1,\"ok\":true,\"index\":6}\n");
    EXPECT_EQ(writer.Receive()["op"], "createMv");
  }
  EXPECT_EQ(Json::parse(*pipe->ReadLine())["error"], "unknown");
  EXPECT_EQ(pipe->Wait(), 5);
}

TEST_F(Serve, ACopyWithALinkToTheSocketIsNotTakenForTheOriginal) {
  CopyTree(store_, scratch_ / "copy");
  const auto server = StartServer(store_);
  fs::create_hard_link(socket_, replay::SocketPath(scratch_ / "copy"));
  Fill(scratch_ / "copy", {R"({"op":"dropMv","mv":"v"})"});
  EXPECT_EQ(Peer(store_).Ask(R"({"read":"index"})")["index"], 6);
}

TEST_F(Serve, AFileOfTheSocketsNameIsLeftAlone) {
  WriteFile(socket_, "notes");
  EXPECT_THAT(Refusal({"serve", store_}), HasSubstr("it is no socket"));
  EXPECT_EQ(ReadFile(socket_), "notes");
}

TEST_F(Serve, TheDirectorysPathMayBeVeryLongOrChange) {
  std::string deep = scratch_.path();
  while (deep.size() < 3000) deep += "/" + std::string(200, 'd');
  fs::create_directories(deep);
  fs::rename(store_, deep + "/store");
  const auto server = StartServer(deep + "/store");
  Fill(deep + "/store", {R"({"op":"createMv","mv":"a"})"});
  fs::rename(deep + "/store", store_);
  EXPECT_EQ(JsonOf({"checkpoint", store_})["index"], 7);
  EXPECT_EQ(JsonOf({"info", store_})["metrics"]["imageIndex"], 7);
  server->Kill(SIGINT);
  EXPECT_EQ(server->Wait(), 0);
  EXPECT_FALSE(fs::exists(socket_));
}

TEST_F(Serve, TheFilesAnswerForAWriterThatIsSuspended) {
  const auto server = StartServer(store_);
  server->Kill(SIGSTOP);
  const Ran got = Epochal({"get", store_, "--table", "t", "--key", "a"});
  EXPECT_EQ(got.exit, 0);
  EXPECT_THAT(got.err, HasSubstr("does not answer"));
}

TEST_F(Serve, ItEndsWithAnErrorOnceItsStoreHasStopped) {
  const auto server = StartServer(store_, scratch_ / "log");
  fs::remove(store_ + "/lock");
  EXPECT_EQ(server->Wait(), 5);
  EXPECT_THAT(ReadFile(scratch_ / "log"), HasSubstr("lock"));
}

}  // namespace
}  // namespace epochal::test
