// Connections that die while the client keeps them for its next request.
#include <gtest/gtest.h>

#include "journal/http/client.h"
#include "tests/support/mock_server.h"

namespace epochal::test {
namespace {

class KeptConnection : public testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(Post(server, "answer").ok()); }

  absl::Status Post(const MockServer& to, std::string_view body) {
    return client.Send({.method = "POST",
                        .url = to.Url("/"),
                        .body = {body},
                        .patience = std::chrono::seconds(30)});
  }

  MockServer server{[this](MockServer::Request& request) {
    if (request.body == "die") server.StopListening();
    return request.body == "answer" ? MockServer::KeepAlive("") : "";
  }};
  http::Client client{{}};
};

TEST_F(KeptConnection, ARequestIsNotRepeatedUnseen) {
  const absl::Status dropped = Post(server, "hang up");
  EXPECT_TRUE(http::IsTransient(dropped)) << dropped;
  EXPECT_FALSE(http::WasNeverSent(dropped)) << dropped;
  EXPECT_EQ(server.requests().size(), 2U);
  EXPECT_EQ(Post(server, "answer"), absl::OkStatus());
}

TEST_F(KeptConnection, ARequestCountsAsSentThoughReconnectingIsRefused) {
  const absl::Status dropped = Post(server, "die");
  EXPECT_TRUE(http::IsTransient(dropped)) << dropped;
  EXPECT_FALSE(http::WasNeverSent(dropped)) << dropped;
  EXPECT_TRUE(http::WasNeverSent(Post(server, "answer")));
}

TEST_F(KeptConnection, ItsDeathDoesNotFailARequestToAnotherServer) {
  const MockServer other([](auto& /*request*/) { return MockServer::Reply(200); });
  EXPECT_FALSE(Post(server, "die").ok());
  EXPECT_EQ(Post(other, "answer"), absl::OkStatus());
}

}  // namespace
}  // namespace epochal::test
