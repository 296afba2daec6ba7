// The C API's guards and callbacks, and the lives of its handles.
#include <filesystem>

#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "base/mutex.h"
#include "replay/directory/scratch.h"
#include "tests/support/c_api.h"

namespace epochal::test {
namespace {

using testing::HasSubstr;

constexpr const char* kQuery = R"({"take":"query","tables":["t"],"timeoutMs":20})";
constexpr const char* kPermit = R"({"take":"permit","table":"t","timeoutMs":20})";
constexpr const char* kRefresh =
    R"({"take":"refresh","drops":true,"operation":{"op":"beginRefresh","mv":"v","task":"r"}})";
constexpr const char* kTruncate = R"({"take":"baseChange","timeoutMs":20,
    "operation":{"op":"baseChange","table":"b","kind":"truncate","partitions":["b1"]}})";

class CHandles : public testing::Test {
 protected:
  void SetUp() override {
    store_ = c_.Open(scratch_ / std::to_string(++stores_), R"({"create":true})", Hear, this);
    for (const char* line :
         {R"({"op":"createTable","table":"t"})",
          R"({"op":"startConsuming","table":"t","segment":"s"})",
          R"({"op":"addRecords","table":"t","segment":"s","records":[{"key":"a","value":1}]})",
          R"({"op":"createMv","mv":"v","baseTables":["b"]})"}) {
      ASSERT_EQ(c_.Call(store_, line)["ok"], true);
    }
  }

  static int Hear(void* context, const char* text, epochal_reply* reply) {
    auto& test = *static_cast<CHandles*>(context);
    const MutexLock lock(test.mutex_);
    const Json event = Json::parse(text);
    test.events_.push_back(event);
    if (event["event"] == "list") epochal_reply_set(reply, test.listing_.c_str());
    if (event["event"] != test.failing_) return 0;
    epochal_reply_set(reply, "the disk broke");
    return 1;
  }

  // Those since the last call, other than the log's.
  Json Events() {
    const MutexLock lock(mutex_);
    Json events = Json::array();
    for (const Json& event : std::exchange(events_, {})) {
      if (event["event"] != "log") events.push_back(event);
    }
    return events;
  }

  Mutex mutex_;
  std::vector<Json> events_;
  std::string listing_ = R"({"op":"syncPartitions","mv":"v","partitions":{"p1":{"b":["b1"]}}})";
  std::string failing_;

  const replay::Scratch scratch_;
  int stores_ = 0;
  Caller c_;
  Handle store_{nullptr, epochal_free};
};

TEST_F(CHandles, APermitIsExclusiveAndReportsAFailedOffload) {
  Handle permit = c_.Take(store_, kPermit);
  EXPECT_EQ(c_.Take(store_, kPermit), nullptr);
  EXPECT_EQ(c_.answer()["error"], "timeout");
  permit.reset();
  permit = c_.Take(store_, kPermit);
  EXPECT_EQ(c_.Call(permit, R"({"do":"offloadFailed","segment":"s","error":"stuck"})")["ok"], true);
  c_.Take(store_, kPermit);
  EXPECT_EQ(c_.answer()["error"], "tableFailed");
  c_.Call(store_, R"({"do":"offloadFailed","table":"t","segment":"s"})");
  EXPECT_EQ(c_.Call(store_, R"({"do":"offloadFailed","table":"u","segment":"s"})")["error"],
            "notFound");
  EXPECT_EQ(c_.Call(store_, R"({"read":"counters"})")["counters"]["offloadFailures"], 2);
  EXPECT_THAT(Json(events_).dump(),
              testing::AllOf(HasSubstr("stuck"), HasSubstr(R"("severity":"error")")));
}

TEST_F(CHandles, AQueryKeepsItsDocsAndWaitsForWhatIsUnpublished) {
  Handle old = c_.Take(store_, kQuery);
  Handle unpublished = c_.Take(store_, R"({"take":"unpublished","tables":["t"]})");
  c_.Call(
      store_,
      R"({"op":"replaceSegment","table":"t","segment":"s","more":true,"records":[{"key":"a","value":1,"doc":4}]})");
  EXPECT_EQ(c_.Take(store_, kQuery), nullptr);
  unpublished.reset();
  const Handle query = c_.Take(store_, kQuery);
  const Json segments = c_.Call(query, R"({"read":"segments","table":"t"})")["segments"];
  ASSERT_EQ(segments.size(), 2U);
  EXPECT_EQ(segments[0]["outgoing"], true);
  EXPECT_EQ(segments[1]["state"], "loading");
  const std::string docs = R"({"read":"docs","table":"t","segment":"s"})";
  const std::string outgoing = R"({"read":"docs","table":"t","segment":"s","outgoing":true})";
  EXPECT_EQ(c_.Call(query, docs)["docs"]["ranges"], "[[4,4]]"_json);
  EXPECT_EQ(c_.Call(query, outgoing)["docs"]["count"], 0);
  EXPECT_EQ(c_.Call(old, docs)["docs"]["ranges"], "[[0,0]]"_json);
  EXPECT_EQ(c_.Call(old, outgoing)["error"], "notFound");

  c_.Call(store_, R"({"do":"whenUnreferenced","table":"t","index":5})");
  EXPECT_EQ(Events().size(), 0U);
  old.reset();
  EXPECT_EQ(Events(), R"([{"event":"unreferenced","table":"t","index":5}])"_json);
}

TEST_F(CHandles, ARefreshCallsTheHostsStepsAndABaseChangeKeepsItOut) {
  const Handle refresh = c_.Take(store_, kRefresh);
  EXPECT_EQ(c_.answer()["rebuild"], Json({"p1"}));
  const std::string rebuild = R"({"do":"rebuild","partitions":["p1"]})";
  failing_ = "write";
  EXPECT_THAT(c_.Call(refresh, rebuild).value("message", ""), HasSubstr("the disk broke"));
  failing_ = "";
  Events();
  EXPECT_EQ(c_.Call(refresh, rebuild)["published"], Json({"p1"}));
  EXPECT_EQ(Events(), R"([{"event":"read","mv":"v","task":"r","partitions":{"p1":{"b":["b1"]}}},
                          {"event":"write","mv":"v","task":"r","partitions":["p1"]}])"_json);
  EXPECT_EQ(c_.Call(refresh, R"({"do":"catchUp","partitions":["p1"]})")["ok"], true);
  EXPECT_EQ(c_.Call(refresh, R"({"do":"finish","finishedAt":5})")["ok"], true);

  Handle change = c_.Take(store_, kTruncate);
  EXPECT_EQ(c_.answer()["raised"], R"({"v":["p1"]})"_json);
  EXPECT_EQ(c_.Take(store_, kTruncate), nullptr);
  change.reset();
  listing_ = R"({"op":"syncPartitions","mv":"v","partitions":{}})";
  EXPECT_NE(c_.Take(store_, absl::StrReplaceAll(kRefresh, {{R"("r")", R"("r2")"}})), nullptr);
  EXPECT_EQ(Events().back(), R"({"event":"drop","mv":"v","task":"r2","partitions":["p1"]})"_json);
  EXPECT_EQ(c_.Call(store_, R"({"read":"view","mv":"v"})")["view"]["tasks"][1]["status"],
            "cancelled");

  for (const char* bad : {"", "{}", R"({"op":"dropMv","mv":"v"})"}) {
    listing_ = bad;
    EXPECT_EQ(c_.Take(store_, kRefresh), nullptr);
    EXPECT_THAT(c_.answer().dump(), HasSubstr("the reply to"));
  }
  c_.Take(store_, R"({"take":"baseChange","operation":{"op":"createMv","mv":"w"}})");
  EXPECT_EQ(c_.answer()["error"], "invalid");
}

TEST_F(CHandles, TheHostHearsOfDurabilityAtTheLatestWhenTheStoreIsFreed) {
  const Handle provisional = c_.Take(store_, R"({"take":"provisional"})");
  c_.Call(provisional, R"({"op":"createMv","mv":"w"})");
  c_.Call(store_, R"({"do":"whenDurable","index":5})");
  Handle query = c_.Take(store_, kQuery);
  EXPECT_EQ(c_.Call(provisional, R"({"op":"removeSegment","table":"t","segment":"s"})")["index"],
            6);
  EXPECT_EQ(c_.Call(store_, R"({"do":"whenUnreferenced","table":"t","index":7})")["error"],
            "invalid");
  EXPECT_EQ(c_.Call(store_, R"({"do":"whenUnreferenced","table":"t","index":6})")["ok"], true);
  EXPECT_EQ(c_.Call(provisional, R"({"do":"close"})")["error"], "refused");
  store_.reset();
  query.reset();
  EXPECT_EQ(c_.Call(provisional, R"({"do":"whenDurable","index":5})")["error"], "refused");
  EXPECT_EQ(Events(), R"([{"event":"durable","ok":true,"index":5}])"_json);

  store_ = c_.Open(scratch_ / "1", "{}");
  EXPECT_THAT(c_.Call(store_, R"({"do":"whenDurable","index":5})").dump(),
              HasSubstr("needs a callback"));
}

TEST_F(CHandles, HandlesAreFreedInAnyOrderAndAnswerMeanwhile) {
  for (const uint64_t seed : Seeds(12)) {
    SetUp();
    const std::string path = scratch_ / std::to_string(stores_);
    std::vector<Handle> handles;
    for (const char* request :
         {R"({"take":"provisional"})", R"({"take":"snapshot"})", kQuery, kPermit, kRefresh,
          kTruncate, R"({"take":"unpublished","tables":["other"]})", R"({"take":"listener"})"}) {
      handles.push_back(c_.Take(store_, request));
    }
    handles.push_back(c_.Take(handles[0], R"({"take":"rows","table":"t","segment":"s"})"));
    handles.push_back(c_.Take(handles[1], R"({"take":"keys","table":"t"})"));
    handles.push_back(std::move(store_));
    ASSERT_THAT(handles, testing::Each(testing::NotNull()));
    EXPECT_EQ(JsonOf({"info", path})["health"]["ok"], true);

    Random random(seed);
    for (size_t left = handles.size(); left > 0;) {
      Handle& next = handles[random.Below(handles.size())];
      if (next == nullptr) continue;
      next.reset();
      --left;
      const bool open = handles.back() != nullptr;
      const auto expect = [&](size_t at, const char* request, bool ok) {
        if (handles[at] != nullptr) {
          EXPECT_EQ(c_.Call(handles[at], request)["ok"], ok) << request;
        }
      };
      expect(0, R"({"op":"upgrade","level":4})", open);
      expect(1, R"({"read":"keys","table":"t","keys":["a"]})", true);
      expect(2, R"({"read":"docs","table":"t","segment":"s"})", true);
      expect(9, R"({"read":"next"})", true);
      if (!open) expect(3, R"({"do":"offloadFailed","segment":"s"})", false);
      if (!open) expect(4, R"({"do":"finish"})", false);
      if (handles[8] != nullptr) {
        EXPECT_EQ(epochal_row_find(handles[8].get(), "a", 1, c_.get()),
                  open ? EPOCHAL_OK : EPOCHAL_REFUSED);
      }
      EXPECT_EQ(std::filesystem::exists(path + "/socket"), open && handles[7] != nullptr);
      EXPECT_EQ(c_.Open(path, "{}") == nullptr, open) << "freeing the store unlocks it";
    }
  }
}

}  // namespace
}  // namespace epochal::test
