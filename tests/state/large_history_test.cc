// Histories with tens of thousands of keys, in which reverts meet page splits and merges.
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "state/audit.h"
#include "tests/state/model.h"
#include "tests/support/basics.h"

namespace epochal::test {
namespace {

constexpr uint64_t kKeys = kSanitized ? 5'000 : 30'000;

// Drives the product and the model alike, on a table that keeps previous locations. Sealed rows
// have long values and consumed rows short ones, so a key that reverts needs more room in its page.
class LargeHistory {
 public:
  explicit LargeHistory(uint64_t seed) : random_(seed) {
    state_.key_seed = random_.Word();
    Apply(R"({"op":"upgrade","level":3})");
    Apply(R"({"op":"createTable","table":"t","comparisonType":"string","upsert":"partial",)"
          R"("consistency":"protected","parallel":"allowAlways"})");
    Apply(On("addSegment", "first", Records(/*percent=*/90, /*value_bytes=*/60)));
  }

  // Consumes a segment, and ends it in one of the three ways that revert its keys.
  void Round(uint64_t ending) {
    const std::string name = fmt::format("s{}", ++time_);
    Apply(On("startConsuming", name));
    Apply(On("addRecords", name, Records(90, 0)));
    // A removal merges the pages that the short values have left half empty.
    Apply(On("addSegment", "small", R"(,"records":[{"key":"alone","value":""}])"));
    Apply(On("removeSegment", "small"));
    const state::State before = state_;  // So the revert works on shared pages.
    const std::string dump = Dump(before);
    if (ending == 0) {
      Apply(R"({"op":"rewind","table":"t"})");
    } else if (ending == 1) {
      Apply(On("stopConsuming", name, R"(,"next":"download")"));
      Apply(On("replaceSegment", name, Records(random_.Below(20), 60)));
    }
    if (ending != 1) Apply(On("removeSegment", name));
    EXPECT_TRUE(Dump(before) == dump) << "a copy has changed";
  }

  void ExpectSameDump() const {
    Json dump = Json::parse(Dump(state_));
    dump.erase("stateHash");
    EXPECT_TRUE(dump == model_.Dump());
  }

  uint64_t reverts_that_split() const { return reverts_that_split_; }

 private:
  static std::string On(std::string_view op, std::string_view segment, std::string_view more = "") {
    return fmt::format(R"({{"op":"{}","table":"t","segment":"{}"{}}})", op, segment, more);
  }

  // Most values are later than all before them, and some lose.
  std::string Records(uint64_t percent, size_t value_bytes) {
    std::vector<std::string> records;
    for (uint64_t key = 0; key < kKeys; ++key) {
      if (random_.Below(100) >= percent) continue;
      records.push_back(fmt::format(
          R"({{"key":"k{}","value":"{:02}{}","delete":{}}})", key, random_.OneIn(20) ? 0 : time_,
          std::string(random_.Below(2 * value_bytes + 1), 'v'), random_.OneIn(30)));
    }
    return fmt::format(R"(,"records":[{}])", fmt::join(records, ","));
  }

  size_t Pages() const {
    const auto* table = state_.tables.Find("t");
    const auto* partition = table == nullptr ? nullptr : (*table)->partitions.Find(0U);
    return partition == nullptr ? 0 : (*partition)->keys.pages().size();
  }

  void Apply(const std::string& line) {
    const size_t pages = Pages();
    const Json expected = model_.Apply(Json::parse(line));
    EXPECT_EQ(AnswerOf(ApplyLine(line, state_)), expected) << line.substr(0, 80);
    EXPECT_FALSE(expected.contains("error")) << line.substr(0, 80);
    Must(state::Audit(state_));
    if (expected.value("reverted", 0U) > kKeys / 2 && Pages() > pages) ++reverts_that_split_;
  }

  Random random_;
  state::State state_;
  Model model_;
  uint64_t time_ = 0;
  uint64_t reverts_that_split_ = 0;
};

TEST(LargeHistories, AnswersAndDumpsAreThoseOfThePlainModel) {
  for (const uint64_t seed : Seeds(1)) {
    SCOPED_TRACE(fmt::format("EPOCHAL_SEED={}", seed));
    LargeHistory history(seed);
    for (uint64_t round = 0; round < 3; ++round) {
      history.Round((seed + round) % 3);
      history.ExpectSameDump();
    }
    EXPECT_EQ(history.reverts_that_split(), 3U);
  }
}

}  // namespace
}  // namespace epochal::test
