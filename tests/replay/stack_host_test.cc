// With views on views, a usable partition's rows, once caught up, are the query's result.
#include "tests/replay/stack_host.h"

#include <iostream>

#include <gtest/gtest.h>

#include "tests/support/basics.h"

namespace epochal::test {
namespace {

TEST(StackHost, ThatKeepsItsDutiesNeverServesWrongRows) {
  Tally tally;
  for (const uint64_t seed : Seeds(kSanitized ? 4 : 100)) {
    ASSERT_EQ(SimulateStackHost(seed, StackLapse::kNone, tally), "") << "EPOCHAL_SEED=" << seed;
  }
  for (const auto& [event, count] : tally) std::cout << event << ": " << count << "\n";
  if (kSanitized || std::getenv("EPOCHAL_SEED") != nullptr) return;
  for (const char* event : {"usable and right at level 1", "usable and right at level 2",
                            "usable and right at level 3", "clean and not usable", "stale"}) {
    EXPECT_GT(tally[event], 100U) << event;
  }
  for (const std::string change :
       {"truncate", "table drop", "partition drop", "view drop", "rename", "swap"}) {
    EXPECT_GT(tally["crash after tell of " + change], 0U) << change;
    EXPECT_GT(tally["crash after " + change], 0U) << change;
  }
  for (const std::string step :
       {"rows", "create", "invalidateMv", "rewrite", "addTask", "beginRefresh", "beginBatch",
        "read", "write", "commitBatch", "catch up", "finish"}) {
    EXPECT_GT(tally["crash after " + step], 0U) << step;
  }
}

class StackHostLapse : public testing::TestWithParam<std::pair<const char*, StackLapse>> {};

TEST_P(StackHostLapse, LeavesWrongRowsInAUsablePartition) {
  Tally tally;
  const auto simulate = [&](uint64_t seed) {
    const std::string wrong = SimulateStackHost(seed, GetParam().second, tally);
    return wrong.find("is usable and wrong") == std::string::npos ? "" : wrong;
  };
  EXPECT_TRUE(SomeSeedFails(300, simulate)) << "the simulation does not notice it";
}

INSTANTIATE_TEST_SUITE_P(
    , StackHostLapse,
    testing::Values(
        std::pair("NoRaiseAtAChangedEpoch", StackLapse::kNoRaiseAtAChangedEpoch),
        std::pair("NoRaiseAtAGainedSource", StackLapse::kNoRaiseAtAGainedSource),
        std::pair("UsableLooksNoDeeper", StackLapse::kUsableLooksNoDeeper),
        std::pair("RewritesWithoutInvalidating", StackLapse::kRewritesWithoutInvalidating),
        std::pair("DropsAViewBeforeItTells", StackLapse::kDropsAViewBeforeItTells),
        std::pair("DropsAPartitionBeforeItTells", StackLapse::kDropsAPartitionBeforeItTells),
        std::pair("SwapsBeforeItTells", StackLapse::kSwapsBeforeItTells),
        std::pair("RefreshesDuringAChange", StackLapse::kRefreshesDuringAChange)),
    [](const auto& info) { return info.param.first; });

}  // namespace
}  // namespace epochal::test
