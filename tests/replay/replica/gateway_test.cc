// The errors of etcd's JSON gateway, in the form of each release.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "journal/etcd/client.h"
#include "tests/support/mock_server.h"
#include "tests/support/needs.h"
#include "tools/must.h"

namespace epochal::test {
namespace {

namespace gateway = journal::etcd;
using testing::HasSubstr;

// Serves as a reply to a transaction, and to a lease's renewal.
constexpr const char* kGatewayAnswer = R"({"header":{"revision":"1"},"result":{"TTL":"5"}})";

// Gives up after one round of the endpoints.
gateway::Connection OneRound(std::vector<std::string> endpoints) {
  return {.endpoints = std::move(endpoints), .patience = std::chrono::seconds(0)};
}

std::string ComplaintAbout(const std::string& endpoint) {
  return gateway::Client(OneRound({endpoint})).Run({}).status().ToString();
}

struct ErrorForm {
  const char* name;
  bool streamed;
  const char* body;  // {0} is gRPC's code, and {1} the message.
};

class GatewayErrors : public testing::TestWithParam<ErrorForm> {
 protected:
  static std::string Refuse(int status, int code, const std::string& message) {
    return MockServer::Reply(status, "", fmt::format(fmt::runtime(GetParam().body), code, message));
  }

  static absl::Status Ask(gateway::Client& client) {
    return GetParam().streamed ? client.RenewLease(1).status() : client.Run({}).status();
  }

  MockServer healthy{[](auto& /*request*/) { return MockServer::Reply(200, "", kGatewayAnswer); }};
};

TEST_P(GatewayErrors, ATokenThatIsNoLongerValidIsRenewed) {
  std::atomic<int> tokens = 0;
  const MockServer node([&tokens](MockServer::Request& request) {
    if (request.target == "/v3/auth/authenticate")
      return MockServer::Reply(200, "", fmt::format(R"({{"token":"{}"}})", ++tokens));
    return request.headers["authorization"] == "2" ? MockServer::Reply(200, "", kGatewayAnswer)
                                                   : Refuse(401, 16, "only the code tells");
  });
  gateway::Connection connection = OneRound({node.Url()});
  connection.user = "root";
  gateway::Client client(connection);
  EXPECT_EQ(Ask(client), absl::OkStatus());
}

TEST_P(GatewayErrors, AFullQuotaIsFinalAndLeavesNoDoubt) {
  const MockServer node([](auto& /*request*/) {
    return Refuse(429, 8, "etcdserver: mvcc: database space exceeded");
  });
  gateway::Client client(OneRound({node.Url(), healthy.Url()}));
  bool doubt = false;
  EXPECT_THAT(client.Run({}, &doubt).status().ToString(), HasSubstr("quota is full"));
  EXPECT_FALSE(doubt);
  EXPECT_THAT(healthy.requests(), testing::IsEmpty());
}

TEST_P(GatewayErrors, ANodeThatCannotServeIsNamedAndPassedOver) {
  const std::string learner = "etcdserver: rpc not supported for learner";
  for (const auto& [reply, advice] : std::vector<std::pair<std::string, std::string>>{
           {Refuse(503, 14, learner), "is a learner"},
           {Refuse(400, 9, learner), "is a learner"},
           {Refuse(200, 14, "etcdserver: no leader"), "is a majority of its nodes up?"},
           {Refuse(429, 8, "grpc: received message larger than max (5000000 vs. 4194304)"),
            "too old: up to 3.4.16"}}) {
    // Only a stream can fail after a status of 200.
    if (!GetParam().streamed && reply.starts_with("HTTP/1.1 200")) continue;
    const MockServer node([bytes = reply](auto& /*request*/) { return bytes; });
    gateway::Client alone(OneRound({node.Url()}));
    EXPECT_THAT(Ask(alone).ToString(), HasSubstr(advice));
    gateway::Client client(OneRound({node.Url(), healthy.Url()}));
    EXPECT_EQ(Ask(client), absl::OkStatus());
  }
}

INSTANTIATE_TEST_SUITE_P(
    Forms, GatewayErrors,
    testing::Values(ErrorForm{"Before36", false, R"({{"error":"{1}","message":"{1}","code":{0}}})"},
                    ErrorForm{"Before36Streamed", true,
                              R"({{"error":{{"grpc_code":{0},"http_code":503,"message":"{1}"}}}})"},
                    ErrorForm{"From36", false, R"({{"code":{0}, "message":"{1}"}})"},
                    ErrorForm{"From36Streamed", true,
                              "{{\"error\":{{\"code\":{0},\"message\":\"{1}\"}}}}\n"}),
    [](const auto& form) { return form.param.name; });

TEST(Gateway, AProxysJsonIsNotTakenForARefusalByEtcd) {
  for (const char* body : {R"({"code":408,"message":"too slow"})", R"({"error":"too slow"})"}) {
    const MockServer proxy([body](auto& /*request*/) { return MockServer::Reply(408, "", body); });
    bool doubt = false;
    EXPECT_THAT(gateway::Client(OneRound({proxy.Url()})).Run({}, &doubt).status().ToString(),
                HasSubstr("HTTP 408"));
    EXPECT_TRUE(doubt);
  }
}

TEST(Gateway, ARenewalCountsThoughItsStreamEndsInAnError) {
  const MockServer node([](auto& /*request*/) {
    return MockServer::Reply(
        200, "", kGatewayAnswer + std::string("\n{\"error\":{\"code\":1,\"message\":\"gone\"}}\n"));
  });
  EXPECT_TRUE(Must(gateway::Client(OneRound({node.Url()})).RenewLease(1)));
}

TEST(Gateway, TheVersionTellsWhyItIsMissing) {
  for (const char* missing : {"404 page not found\n", R"({"code":5,"message":"Not Found"})"}) {
    for (const auto& [about, cause] :
         {std::pair(R"({"etcdserver":"3.3.25"})", "etcd 3.3.25 is too old"),
          std::pair(R"({"etcdserver":"3.10.0"})", "etcd 3.10.0 has its JSON gateway off"),
          std::pair("<html>", "not etcd's client URL")}) {
      const MockServer node([missing, version = about](MockServer::Request& request) {
        return request.target == "/version" ? MockServer::Reply(200, "", version)
                                            : MockServer::Reply(404, "", missing);
      });
      EXPECT_THAT(ComplaintAbout(node.Url()), HasSubstr(cause));
    }
  }
}

TEST(Gateway, ARealOneThatIsOffIsNamed) {
  NEEDS_PROGRAM("etcd");
  const replay::Scratch scratch;
  const std::string url = fmt::format("http://127.0.0.1:{}", tools::FreePort());
  const std::string peer = fmt::format("http://127.0.0.1:{}", tools::FreePort());
  const auto node = Must(tools::Process::Start(
      {*tools::FindProgram("etcd"), "--enable-grpc-gateway=false", "--data-dir=" + scratch / "data",
       "--listen-client-urls=" + url, "--advertise-client-urls=" + url,
       "--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer,
       "--initial-cluster=default=" + peer},
      {.error_file = scratch / "log"}));
  tools::WaitUntil("etcd",
                   [&url] { return http::Client({}).Send({.url = url + "/version"}).ok(); });
  EXPECT_THAT(ComplaintAbout(url), HasSubstr("has its JSON gateway off"));
}

}  // namespace
}  // namespace epochal::test
