// Commits while etcd, the network and the writer fail.
#include <future>
#include <set>

#include <absl/cleanup/cleanup.h>
#include <absl/strings/escaping.h>

#include "base/mutex.h"
#include "tests/replay/replica/cluster.h"
#include "tests/support/mock_server.h"

namespace epochal::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

// Each operation creates a view of its own, so the log shows which were applied, and how often.
class EtcdFaults : public OnEtcd {
 protected:
  absl::Status Commit(etcd::Replica& writer, bool large = false) {
    const std::string name = std::to_string(++names_);
    const absl::StatusOr<Committed> answer =
        writer.store().Commit(CreateMv{.mv = name, .base_tables = large ? ManyNames() : Names()});
    const MutexLock lock(mutex_);
    if (answer.ok()) acknowledged_[answer->index] = name;
    if (ErrorOf(answer.status()) == Error::kUnknown) unknown_.insert(name);
    return answer.status();
  }

  // Four threads commit, each up to its first failure, while `meanwhile` runs. Returns those.
  std::multiset<Error> CommitDuring(etcd::Replica& writer, const std::function<void()>& meanwhile,
                                    bool until_failure = false) {
    std::atomic<bool> over = false;
    std::vector<std::future<Error>> threads(4);
    for (auto& thread : threads) {
      thread = std::async(std::launch::async, [&] {
        absl::Status status;
        while (status.ok() && !over) status = Commit(writer);
        return ErrorOf(status);
      });
    }
    const absl::Cleanup end_on_throw = [&over] { over = true; };
    AwaitCommits();
    meanwhile();
    over = !until_failure;
    std::multiset<Error> errors;
    for (auto& thread : threads) errors.insert(thread.get());
    errors.erase(Error::kNone);
    return errors;
  }

  void AwaitCommits() {
    tools::WaitUntil("more commits", [this, goal = names_ + 50] { return names_ >= goal; });
  }

  // Every acknowledged operation is at its index, and any other is there at most once and was
  // answered with "unknown".
  void Audit(etcd::Replica& writer) {
    settings.endpoints = cluster->endpoints();
    ExpectAlike(writer, *Open("auditor"));
    const MutexLock lock(mutex_);
    std::map<uint64_t, std::string> logged;
    for (const Json& line : ParseLines(Succeed({"log", scratch / "auditor", "--json"}))) {
      if (unknown_.erase(line["mv"]) == 0) logged[line["index"]] = line["mv"];
    }
    EXPECT_EQ(logged, acknowledged_);
  }

 private:
  // More than one piece of a frame.
  Names ManyNames() const {
    Random random(names_);
    Names names(1000);
    for (std::string& name : names) name = absl::Base64Escape(random.Bytes(750));
    return names;
  }

  std::atomic<uint64_t> names_ = 0;
  Mutex mutex_;
  std::map<uint64_t, std::string> acknowledged_ ABSL_GUARDED_BY(mutex_);
  std::set<std::string> unknown_ ABSL_GUARDED_BY(mutex_);
};

TEST_F(EtcdFaults, NodesThatDieOrHangCostNoCommit) {
  options.patience = 60s;
  const auto writer = OpenWriter("a");
  const auto follower = Open("b");
  EXPECT_THAT(CommitDuring(*writer,
                           [&] {
                             for (const size_t after_leader : {0, 1, 0, 2}) {
                               const size_t node = (cluster->Leader() + after_leader) % 3;
                               cluster->Kill(node);
                               AwaitCommits();
                               cluster->Start(node);
                             }
                             const size_t leader = cluster->Leader();
                             cluster->Signal(leader, SIGSTOP);
                             AwaitCommits();
                             cluster->Signal(leader, SIGCONT);
                             AwaitCommits();
                           }),
              testing::IsEmpty());
  Audit(*writer);
  ExpectAlike(*writer, *follower);
}

TEST_F(EtcdFaults, WithoutAQuorumNothingIsAcknowledged) {
  const auto follower = Open("b");
  options.patience = 2s;
  auto writer = OpenWriter("a");
  const size_t leader = cluster->Leader();
  const auto errors = CommitDuring(
      *writer,
      [&] {
        cluster->Kill((leader + 1) % 3);
        cluster->Kill((leader + 2) % 3);
      },
      /*until_failure=*/true);
  EXPECT_THAT(errors, testing::AllOf(testing::SizeIs(4), testing::Contains(Error::kUnknown)));
  EXPECT_FALSE(writer->store().GetIndex().ok());
  EXPECT_GE(Must(follower->GetStatus()).silence, 1s);
  writer.reset();
  cluster->Start((leader + 1) % 3);
  cluster->Start((leader + 2) % 3);
  options.patience = 60s;
  writer = OpenWriter("a");
  Must(Commit(*writer));
  Audit(*writer);
  ExpectAlike(*writer, *follower);
}

bool MovesTheHead(const MockServer::Request& request) {
  return request.body.find(R"("request_put":{"key":")" + absl::Base64Escape("sales/@meta/head")) !=
         std::string::npos;
}

// Stands between a writer and etcd. `fate` is asked about each request that would move the head.
class Meddler {
 public:
  using Fate = std::function<bool(const std::function<std::string()>& forward)>;

  explicit Meddler(tools::Etcd& cluster)
      : server_([this, &cluster](MockServer::Request& request) {
          const auto forward = [&cluster, request] {
            return cluster.Post(0, request.target.substr(4), request.body);
          };
          MutexLock lock(mutex_);
          const Fate fate = MovesTheHead(request) ? fate_ : nullptr;
          lock.Unlock();
          if (request.target == "/v3/watch" || (fate && !fate(forward))) return std::string();
          return MockServer::Reply(200, "", forward());
        }) {}

  std::string url() const { return server_.Url(); }

  // It returns whether the request is to be served as usual. If not, the writer hears nothing.
  void Set(Fate fate) {
    const MutexLock lock(mutex_);
    fate_ = std::move(fate);
  }

 private:
  Mutex mutex_;
  Fate fate_ ABSL_GUARDED_BY(mutex_);
  MockServer server_;
};

TEST_F(EtcdFaults, ADroppedReplyIsSettledByReadingBack) {
  const auto successor = Open("b");
  Meddler meddler(*cluster);
  settings.endpoints = {meddler.url()};
  const auto writer = OpenWriter("a");
  int requests = 0;
  meddler.Set([&requests](const auto& forward) {
    if (++requests % 4 == 1) forward();
    return requests % 4 % 3 == 0;
  });
  for (int i = 0; i < 8; ++i) Must(Commit(*writer, /*large=*/i % 2 == 1));

  // Also if another has taken over and gone on before the writer can look.
  requests = 0;
  meddler.Set([&](const auto& forward) {
    if (++requests > 1) return true;
    forward();
    Must(successor->Promote(/*force=*/true));
    Must(Commit(*successor));
    return false;
  });
  EXPECT_TRUE(Commit(*writer).ok());
  EXPECT_EQ(ErrorOf(Commit(*writer)), Error::kIo);
  Audit(*successor);
}

TEST_F(EtcdFaults, AnAppendThatComesLateIsFencedOut) {
  const auto successor = Open("b");
  Meddler meddler(*cluster);
  settings.endpoints = {meddler.url()};
  options.patience = 1s;
  const auto writer = OpenWriter("a");
  std::promise<std::function<std::string()>> held;
  std::once_flag once;
  meddler.Set([&](const auto& forward) {
    std::call_once(once, [&] { held.set_value(forward); });
    return false;
  });
  // One frame in several pieces, of which only the first goes with the head.
  AddSegment large{.table = "t", .segment = "s"};
  for (int i = 0; i < 30; ++i) large.records.Add({Random(i).Bytes(60'000), int64_t{1}});
  const std::vector<Operation> operations = {CreateTable{.table = "t"}, large};
  EXPECT_EQ(ErrorOf(writer->store().CommitAll(operations).back().status()), Error::kUnknown);
  Must(successor->Promote(/*force=*/true));
  EXPECT_THAT(held.get_future().get()(),
              testing::AllOf(HasSubstr("revision"), testing::Not(HasSubstr("succeeded"))));
  for (int i = 0; i < 3; ++i) Must(Commit(*successor));
  EXPECT_THAT(Must(successor->store().ListTables()), testing::IsEmpty());
  Audit(*successor);
}

TEST_F(EtcdFaults, ALateCopyOfATakeoversCleanUpDeletesNoPieceOfTheFirstFrame) {
  std::string clean_up;
  const MockServer proxy([&](MockServer::Request& request) {
    if (request.target == "/v3/watch") return std::string();
    if (clean_up.empty() && request.body.find("request_delete_range") != std::string::npos)
      clean_up = request.body;
    if (MovesTheHead(request)) cluster->Post(0, "kv/txn", clean_up);
    return MockServer::Reply(200, "", cluster->Post(0, request.target.substr(4), request.body));
  });
  Open("b");
  settings.endpoints = {proxy.Url()};
  const auto writer = OpenWriter("a");
  Must(Commit(*writer, /*large=*/true));
  Audit(*writer);
}

TEST_F(EtcdFaults, AnEndpointThatIsNoEtcdIsPassedOver) {
  const MockServer missing(
      [](auto& /*request*/) { return MockServer::Reply(404, "", "no such page"); });
  const MockServer web([](auto& /*request*/) { return MockServer::Reply(200, "", "<html>"); });
  settings.endpoints = {missing.Url(), web.Url()};
  EXPECT_THAT(std::string(MessageOf(etcd::Init(scratch / "a", settings, options).status())),
              testing::AllOf(HasSubstr("HTTP 404 no such page"), HasSubstr("JSON gateway")));
  settings.endpoints.push_back(cluster->endpoints()[0]);
  const auto writer = OpenWriter("b");
  Must(Commit(*writer));
  Audit(*writer);
}

TEST_F(EtcdFaults, ACommitWhoseReplyAProxyReplacedIsNotTakenForRefused) {
  const MockServer proxy([this](MockServer::Request& request) {
    if (request.target == "/v3/watch") return std::string();
    const std::string reply = cluster->Post(0, request.target.substr(4), request.body);
    return MovesTheHead(request) ? MockServer::Reply(408, "", "too slow")
                                 : MockServer::Reply(200, "", reply);
  });
  Open("b");  // Creating the store sets the head too.
  settings.endpoints = {proxy.Url(), cluster->endpoints()[0]};
  const auto writer = OpenWriter("a");
  Must(Commit(*writer));
  Audit(*writer);
}

TEST_F(EtcdFaults, ACommitWhoseNodeDiedBeforeReplyingIsNotTakenForRefused) {
  const MockServer node([this, &node](MockServer::Request& request) {
    if (request.target == "/v3/watch") return std::string();
    const std::string reply = cluster->Post(0, request.target.substr(4), request.body);
    if (!MovesTheHead(request)) return MockServer::KeepAlive(reply);
    node.StopListening();
    return std::string();
  });
  Open("b");
  settings.endpoints = {node.Url(), cluster->endpoints()[0]};
  const auto writer = OpenWriter("a");
  Must(Commit(*writer));
  Audit(*writer);
}

TEST_F(EtcdFaults, AClusterThatIsSlowToAnswerIsWaitedFor) {
  const MockServer slow([this](MockServer::Request& request) {
    std::this_thread::sleep_for(3200ms);
    return MockServer::Reply(200, "", cluster->Post(0, request.target.substr(4), request.body));
  });
  Open("a");
  settings.endpoints = {slow.Url()};
  EXPECT_FALSE(Must(etcd::Init(scratch / "b", settings, options)));
}

TEST_F(EtcdFaults, APausedWriterCommitsNothingAfterItsSuccessorHasStarted) {
  const auto paused = StartWriter(Attach("a"));
  paused->Write("{\"op\":\"createMv\",\"mv\":\"before\"}\n");
  EXPECT_THAT(paused->ReadLine().value_or(""), HasSubstr("\"ok\":true"));
  options.auto_promote = true;
  const auto standby = Open("b");
  paused->Kill(SIGSTOP);
  paused->Write("{\"op\":\"createMv\",\"mv\":\"late\"}\n");
  EndLeases();
  tools::WaitUntil("a promotion", [&] { return Must(standby->GetStatus()).leading; });
  paused->Kill(SIGCONT);
  EXPECT_THAT(paused->ReadLine().value_or(""),
              testing::AllOf(HasSubstr("\"error\":\"io\""), HasSubstr("taken over")));
  EXPECT_EQ(paused->Wait(), 5);
  Must(Create(*standby, "after"));
  EXPECT_EQ(Must(Open("a")->store().ListViews()), (Names{"after", "before"}));
}

class EtcdQuota : public EtcdFaults {
  tools::Etcd::Settings ClusterSettings() override {
    return {.flags = {"--quota-backend-bytes=4000000"}};
  }
};

TEST_F(EtcdQuota, AFullOneIsAClearErrorAndLosesNothing) {
  auto writer = OpenWriter("a");
  absl::Status status;
  while (status.ok()) status = Commit(*writer, /*large=*/true);
  EXPECT_EQ(ErrorOf(status), Error::kIo);
  EXPECT_THAT(std::string(MessageOf(status)), HasSubstr("quota is full"));
  writer.reset();
  Audit(*Open("a"));
}

}  // namespace
}  // namespace epochal::test
