// The command line on a store whose journal is on etcd.
#include <absl/strings/escaping.h>

#include "tests/replay/replica/cluster.h"
#include "tests/support/generator.h"
#include "tests/support/mock_server.h"
#include "tools/json/departures.h"

namespace epochal::test {
namespace {

using testing::HasSubstr;

class EtcdCommands : public OnEtcd {
 protected:
  std::string Part(size_t begin, size_t end) const {
    return JoinLines({lines.begin() + begin, lines.begin() + end});
  }

  const std::vector<std::string> lines = AcceptedOperations(4, 120);
  const std::vector<std::string> dumps = DumpsAlong(lines);
  const std::string local = scratch / "local";
};

TEST_F(EtcdCommands, WorkAsOnALocalStore) {
  const std::string a = Attach("a", {"--archive", scratch / "archive"});
  const std::string b = Attach("b");
  EXPECT_EQ(Succeed({"apply", a, "--json"}, Part(0, 60)),
            Succeed({"apply", local, "--create", "--json"}, Part(0, 60)));
  Succeed({"checkpoint", a});
  Succeed({"apply", b, "--if-index", "60"}, Part(60, 100));
  EXPECT_EQ(Succeed({"dump", a, "--at", "77", "--json", "--keys"}), dumps[77]);
  EXPECT_EQ(SplitLines(Succeed({"log", a, "--from", "70", "--json"})).size(), 31);
  EXPECT_EQ(JsonOf({"replay", b})["imageIndex"], 60);
  EXPECT_EQ(JsonOf({"checkpoint", b, "--trim"})["earliestIndex"], 100);
  Succeed({"apply", b}, Part(100, 120));
  Succeed({"apply", local}, Part(60, 120));
  for (const std::string& store : {a, b, Attach("c")}) {
    EXPECT_EQ(DumpOf(store), dumps[120]);
    Succeed({"verify", store});
    Succeed({"diff", store, local, "--placement"});
  }
  EXPECT_THAT(Refusal({"log", a, "--from", "5"}), HasSubstr("earliest index is 100"));
  EXPECT_EQ(JsonOf({"info", a})["etcd"], Json({{"prefix", "sales"}, {"writer", nullptr}}));
  Succeed({"export", a, "-o", scratch / "bundle"});
  EXPECT_EQ(DumpOf(scratch / "bundle"), dumps[120]);
  Succeed({"repair", a, "--to", scratch / "saved", "--at", "110"});
  EXPECT_EQ(DumpOf(scratch / "saved"), dumps[110]);
}

TEST_F(EtcdCommands, AWriterServesItsSocketAndAHostReadsBesideIt) {
  const std::string a = Attach("a", {"--archive", scratch / "archive"});
  const auto server = StartServer(a);
  Succeed({"apply", a}, Part(0, 120));
  EXPECT_EQ(Must(Snapshot::Open(Must(etcd::Locate(a)), {.at = 70})).index(), 70U);
  EXPECT_THAT(Snapshot::Open(a).status().ToString(), HasSubstr("etcd::Locate"));
  EXPECT_EQ(JsonOf({"checkpoint", a, "--trim"})["earliestIndex"], 120);
  const Json info = JsonOf({"info", a});
  EXPECT_TRUE(info["etcd"]["writer"].is_string());
  EXPECT_EQ(info["metrics"]["checkpoints"]["count"], 1);
  server->Kill(SIGTERM);
  EXPECT_EQ(server->Wait(), 0);
  EXPECT_EQ(DumpOf(Attach("b")), dumps[120]);
}

TEST_F(EtcdCommands, AStoreMovesThereAndBackWithItsIndexAndHash) {
  Succeed({"apply", local, "--create"}, Part(0, 50));
  Succeed({"checkpoint", local});
  Succeed({"apply", local}, Part(50, 60));
  const std::string whole = Attach("whole", {"--from", local});
  EXPECT_EQ(Succeed({"log", whole, "--json"}), Succeed({"log", local, "--json"}));
  EXPECT_THROW(Attach("twice", {"--from", local}), std::runtime_error);

  Succeed({"checkpoint", local, "--trim"});
  settings.prefix = "sales2";
  EXPECT_THROW(Attach("bundled", {"--from", local}), std::runtime_error);
  const std::string bundled =
      Attach("bundled", {"--from", local, "--archive", scratch / "archive"});
  Succeed({"apply", Attach("other")}, Part(60, 100));
  Succeed({"init", scratch / "back", "--from", bundled});
  cluster.reset();
  Succeed({"apply", scratch / "back"}, Part(100, 120));
  EXPECT_EQ(DumpOf(scratch / "back"), dumps[120]);
}

TEST_F(EtcdCommands, AnInitThatFailedCanBeRunAgain) {
  const std::vector<std::string> archive = {"--archive", scratch / "archive"};
  const std::vector<std::string> endpoints = settings.endpoints;
  const MockServer no_etcd([](MockServer::Request&) { return MockServer::Reply(404); });
  settings.endpoints = {no_etcd.Url()};
  EXPECT_THROW(Attach("a", archive), std::runtime_error);
  settings.endpoints = endpoints;
  const std::string a = Attach("a", archive);

  for (const char* view : {"v", "w"}) {
    Fill(a, {fmt::format(R"({{"op":"createMv","mv":"{}"}})", view)});
    Succeed({"checkpoint", a, "--trim"});
  }
  std::filesystem::rename(scratch / "archive", scratch / "unmounted");
  EXPECT_THROW(Attach("b", archive), std::runtime_error);
  std::filesystem::remove_all(scratch / "archive");
  std::filesystem::rename(scratch / "unmounted", scratch / "archive");
  EXPECT_EQ(DumpOf(Attach("b", archive)), DumpOf(a));
}

TEST_F(EtcdCommands, FollowReportsWaitsAndIsPromoted) {
  const std::string a = Attach("a", {"--level", "1"});
  auto writer = StartWriter(a);
  writer->Write(Part(0, 1));
  writer->ReadLine();
  // Its own directory need not wait for the lease of a writer that was killed.
  writer = nullptr;
  writer = StartWriter(a);
  writer->Write(Part(1, 2));
  EXPECT_THAT(writer->ReadLine().value_or(""), HasSubstr("\"index\":2"));
  const std::string b = Attach("b");
  EXPECT_THAT(Refusal({"apply", b}, "", 5), HasSubstr("--take-over"));
  EXPECT_EQ(RunProgram({"env", "EPOCHAL_ETCD_LEASE=5s", EpochalPath(), "apply", b}).exit, 2);
  EXPECT_EQ(JsonOf({"follow", b, "--until", "2"})["lag"], 0);
  EXPECT_EQ(Epochal({"follow", b, "--until", "3", "--timeout", "0"}).exit, 5);
  EXPECT_THAT(Refusal({"follow", b, "--promote", scratch / "mistyped"}), HasSubstr("cannot open"));
  const auto impatient =
      Must(tools::Process::Start({EpochalPath(), "follow", b, "--until", "3"}, {}));
  impatient->ReadLine();
  impatient->Kill(SIGTERM);
  EXPECT_EQ(impatient->Wait(), 5);

  const auto log = Must(tools::Process::Start(
      {EpochalPath(), "log", b, "--follow", "--json", "--from", "3", "--to", "4"}, {}));
  const auto standby =
      Must(tools::Process::Start({EpochalPath(), "follow", b, "--promote", "-", "--json"}, {}));
  EXPECT_THAT(standby->ReadLine().value_or(""), HasSubstr("\"role\":\"follower\""));
  standby->Write(Part(2, 3));
  standby->Kill(SIGUSR1);
  while (standby->ReadLine().value().find("\"ok\":true,\"index\":3") == std::string::npos) {
  }
  Succeed({"apply", Attach("c"), "--take-over"}, Part(3, 4));
  EXPECT_EQ(SplitLines(log->ReadAll()).size(), 2);
  EXPECT_EQ(DumpOf(b), dumps[4]);
}

TEST_F(EtcdCommands, TheGoldenKeysGiveTheirDump) {
  const std::string golden = EPOCHAL_SOURCE_DIR "/tests/golden/";
  for (const std::string& pair : SplitLines(ReadFile(golden + "etcd/keys.jsonl")))
    cluster->Post(0, "kv/put", pair);
  std::filesystem::create_directory(local);
  WriteFile(local + "/etcd",
            ReadFile(golden + "etcd/settings") + "endpoints " + settings.endpoints[0]);
  Succeed({"follow", local, "--until", "62"});
  Succeed({"verify", local});
  EXPECT_THAT(Must(json::Departures(ReadFile(golden + "level-3/dump.json"), DumpOf(local))),
              testing::IsEmpty());
  Succeed({"golden", "record", local, scratch / "frozen"});
  EXPECT_EQ(ReadFile(scratch / "frozen/dump.json"), DumpOf(local));
}

class SecureEtcd : public OnEtcd {
  tools::Etcd::Settings ClusterSettings() override {
    // The gateway shows the node's own certificate to the node.
    for (const char* name : {"server", "client"}) tools::MakeCertificate(scratch / name);
    WriteFile(scratch / "both.crt",
              ReadFile(scratch / "server.crt") + ReadFile(scratch / "client.crt"));
    return {.flags = {"--cert-file=" + scratch / "server.crt",
                      "--key-file=" + scratch / "server.key", "--client-cert-auth",
                      "--trusted-ca-file=" + scratch / "both.crt", "--bcrypt-cost=4"},
            .tls = {scratch / "server.crt", scratch / "client.crt", scratch / "client.key"}};
  }
};

TEST_F(SecureEtcd, TakesACertificateAndAPasswordThatIsRecordedNowhere) {
  for (const auto& [path, body] : std::vector<std::pair<std::string, std::string>>{
           {"auth/user/add", R"({"name":"root","password":"hu\"sh"})"},
           {"auth/role/add", R"({"name":"root"})"},
           {"auth/user/grant", R"({"user":"root","role":"root"})"},
           {"auth/enable", "{}"}}) {
    ASSERT_THAT(cluster->Post(0, path, body), HasSubstr("header"));
  }
  options.patience = std::chrono::seconds(0);
  const auto refusal = [this] {
    return std::string(MessageOf(etcd::Init(scratch / "a", settings, options).status()));
  };
  EXPECT_THAT(refusal(), HasSubstr("TLS failed"));
  settings.ca_file = scratch / "server.crt";
  EXPECT_THAT(refusal(), HasSubstr("etcd at https://"));
  settings.cert_file = scratch / "client.crt";
  settings.key_file = scratch / "client.key";
  EXPECT_THAT(refusal(), HasSubstr("needs a user"));
  settings.user = "root";
  options.password = "wrong";
  EXPECT_THAT(refusal(), HasSubstr("authentication failed"));
  options.password = "hu\"sh";
  options.patience = std::chrono::seconds(60);
  const auto writer = OpenWriter("b");
  const auto follower = Open("c");
  Must(Create(*writer, "v"));
  // A restart forgets the tokens.
  for (size_t node = 0; node < 3; ++node) cluster->Kill(node);
  for (size_t node = 0; node < 3; ++node) cluster->Start(node);
  Must(Create(*writer, "w"));
  ExpectAlike(*writer, *follower);
  EXPECT_THAT(
      RunProgram({"env", "EPOCHAL_ETCD_PASSWORD=hu\"sh", EpochalPath(), "dump", scratch / "b"}).out,
      HasSubstr("view w"));
  for (const auto& [path, bytes] : ReadTree(scratch / "b"))
    EXPECT_THAT(bytes, testing::Not(HasSubstr("hu\"sh")));
}

}  // namespace
}  // namespace epochal::test
