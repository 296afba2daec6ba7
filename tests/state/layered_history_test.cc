// Histories with thousands of keys at level 4, whose entries are all over a partition's layers.
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "journal/checksum.h"
#include "journal/format.h"
#include "state/audit.h"
#include "state/image/values.h"
#include "state/state_hash.h"
#include "tests/state/model.h"
#include "tests/support/churn.h"

namespace epochal::test {
namespace {

constexpr uint64_t kLayeredKeys = kSanitized ? 1'500 : 5'000;

// Drives the product and the model alike, with operations that are mostly accepted.
class LayeredHistory {
 public:
  explicit LayeredHistory(uint64_t seed) : random_(seed), churn_(seed), strings_(seed % 3 == 0) {
    state_.key_seed = random_.Word();
    Apply(R"({"op":"upgrade","level":4})");
    Apply(fmt::format(
        R"({{"op":"createTable","table":"t","upsert":"partial","parallel":"allowAlways","consistency":"{}",{}}})",
        seed % 4 == 1 ? "unsafe" : "protected",
        strings_ ? R"("comparisonType":"string")" : R"("metadataTtl":30,"deletedKeysTtl":8)"));
    Apply(On("addSegment", "first", Records(90)));
  }

  void Step() {
    ++time_;
    Apply(random_.OneIn(5)
              ? fmt::format(R"({{"op":"atomic","operations":[{},{}]}})", Next(), Next())
              : Next());
    churn_.Step(state_);
    Must(state::Audit(state_));
  }

  void ExpectSameDump() const {
    Json dump = Json::parse(Dump(state_));
    dump.erase("stateHash");
    EXPECT_TRUE(dump == model_.Dump());
  }

  // As a bundle would have it: in pages, from which the hash is computed key by key.
  void ExpectSameWhenPacked() const {
    std::vector<std::string> values;
    Must(ForEachImageValue(state_, [&values](std::string_view /*key*/, std::string_view body) {
      values.push_back(std::string(journal::BytesOf(journal::Checksum(body))).append(body));
    }));
    auto next = values.begin();
    const state::State packed = Must(state::LoadState(
        [&] {
          return next == values.end() ? std::nullopt : std::optional<std::string_view>(*next++);
        },
        std::make_shared<state::PageSource>()));
    Must(state::Audit(packed));
    EXPECT_EQ(state::StateHash(packed), state::StateHash(state_));
  }

  uint64_t Total(const char* member) { return totals_[member]; }

 private:
  static std::string On(std::string_view op, std::string_view segment, std::string_view more = "") {
    return fmt::format(R"({{"op":"{}","table":"t","segment":"{}"{}}})", op, segment, more);
  }

  std::string Records(uint64_t percent) {
    std::vector<std::string> records;
    for (uint64_t key = 0; key < kLayeredKeys; ++key) {
      if (random_.Below(100) >= percent) continue;
      const uint64_t value = time_ - random_.Below(random_.OneIn(10) ? 20 : 2);
      records.push_back(fmt::format(
          R"({{"key":"{:-<40}","value":{},"delete":{}}})", key,
          strings_ ? fmt::format(R"("{}{}")", value, std::string(random_.Below(20), 'v'))
                   : std::to_string(value),
          random_.OneIn(10)));
    }
    return fmt::format(R"(,"records":[{}])", fmt::join(records, ","));
  }

  std::string Next() {
    const state::Segments& segments = (*(*state_.tables.Find("t"))->partitions.Find(0U))->segments;
    std::vector<std::string> names = {"none"};
    std::string consuming;
    segments.ForEach([&](state::SegmentId /*id*/, const state::Segment& segment) {
      names.insert(names.end(), segment.is_mutable() ? 3 : 1, segment.name);
      if (segment.state == SegmentState::kConsuming) consuming = segment.name;
    });
    const std::string any = names[random_.Below(names.size())];
    const std::string load =
        Records(random_.Below(30)) + (random_.OneIn(3) ? R"(,"more":true)" : "");
    if (segments.loading() && random_.OneIn(2))
      return On("continueSegment", segments[*segments.loading()].name, load);
    switch (random_.Below(12)) {
      case 0:
        return On("addSegment", fmt::format("s{}", time_), load);
      case 1:
        return On("replaceSegment", any, load);
      case 2:
        return On("removeSegment", any);
      case 3:
        return On("stopConsuming", consuming.empty() ? any : consuming);
      case 4:
        return R"({"op":"rewind","table":"t"})";
      case 5:
        return R"({"op":"sweepKeys","table":"t"})";
      case 6:
        return fmt::format(R"({{"op":"alterTable","table":"t","snapshotMetadata":{}}})",
                           !random_.OneIn(3));
      default:
        return consuming.empty() ? On("startConsuming", fmt::format("c{}", time_))
                                 : On("addRecords", consuming, Records(random_.Below(30)));
    }
  }

  void Apply(const std::string& line) {
    const Json expected = model_.Apply(Json::parse(line));
    ASSERT_EQ(AnswerOf(ApplyLine(line, state_)), expected) << line.substr(0, 80);
    for (const char* member : {"reverted", "removed"})
      totals_[member] += expected.value(member, 0U);
  }

  Random random_;
  Churn churn_;
  const bool strings_;
  state::State state_;
  Model model_;
  uint64_t time_ = 100;
  std::map<std::string, uint64_t> totals_;
};

TEST(LayeredHistories, AnswersAndDumpsAreThoseOfThePlainModel) {
  for (const uint64_t seed : Seeds(kSanitized ? 1 : 4)) {
    SCOPED_TRACE(fmt::format("EPOCHAL_SEED={}", seed));
    LayeredHistory history(seed);
    for (int step = 1; step <= 100 && !HasFailure(); ++step) {
      history.Step();
      if (step % 10 == 0) history.ExpectSameWhenPacked();
      if (step % 25 == 0) history.ExpectSameDump();
    }
    EXPECT_GT(history.Total("reverted"), 0U);
    EXPECT_GT(history.Total("removed"), 0U);
  }
}

}  // namespace
}  // namespace epochal::test
