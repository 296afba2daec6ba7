// Whenever a partition of a normal view is clean, its rows, once caught up, are the query's result.
#include "tests/replay/view_host.h"

#include <iostream>

#include <gtest/gtest.h>

#include "tests/support/basics.h"

namespace epochal::test {
namespace {

TEST(ViewHost, ThatKeepsItsDutiesNeverLosesAnInvalidation) {
  Tally tally;
  for (const uint64_t seed : Seeds(kSanitized ? 10 : 300)) {
    ASSERT_EQ(SimulateViewHost(seed, Lapse::kNone, tally), "") << "EPOCHAL_SEED=" << seed;
  }
  for (const auto& [event, count] : tally) std::cout << event << ": " << count << "\n";
  if (kSanitized || std::getenv("EPOCHAL_SEED") != nullptr) return;
  for (const char* event : {"clean and right", "raised", "invalidated", "stale", "superseded",
                            "resumed", "route incremental", "route partitions", "route complete"}) {
    EXPECT_GT(tally[event], 100U) << event;
  }
  for (const std::string step : {"rows",
                                 "stream lost",
                                 "stream replaced",
                                 "baseChange",
                                 "drop",
                                 "truncate",
                                 "truncate table",
                                 "replace",
                                 "raise what it feeds",
                                 "rename table",
                                 "rename partition",
                                 "sync",
                                 "beginRefresh",
                                 "sync again",
                                 "beginBatch",
                                 "read",
                                 "write",
                                 "commitBatch",
                                 "catch up",
                                 "finish",
                                 "fail"}) {
    EXPECT_GT(tally["crash after " + step], 0U) << step;
  }
}

TEST(ViewHost, ThatCannotStopALateWriteMendsItByRaising) {
  Tally tally;
  for (const uint64_t seed : Seeds(kSanitized ? 5 : 100)) {
    ASSERT_EQ(SimulateViewHost(seed, Lapse::kLetsItWriteAndRaises, tally), "")
        << "EPOCHAL_SEED=" << seed;
  }
}

class ViewHostLapse : public testing::TestWithParam<std::pair<const char*, Lapse>> {};

TEST_P(ViewHostLapse, LeavesWrongRowsInACleanPartition) {
  Tally tally;
  const auto simulate = [&](uint64_t seed) {
    return SimulateViewHost(seed, GetParam().second, tally);
  };
  EXPECT_TRUE(SomeSeedFails(1000, simulate)) << "the simulation does not notice it";
}

INSTANTIATE_TEST_SUITE_P(
    , ViewHostLapse,
    testing::Values(std::pair("PublishesTheCurrentEpoch", Lapse::kPublishesTheCurrentEpoch),
                    std::pair("ChangesBeforeItTells", Lapse::kChangesBeforeItTells),
                    std::pair("CapturesDuringAChange", Lapse::kCapturesDuringAChange),
                    std::pair("ForgetsWhatAReplaceFeeds", Lapse::kForgetsWhatAReplaceFeeds),
                    std::pair("BeginsWithoutASync", Lapse::kBeginsWithoutASync),
                    std::pair("CapturesWithoutASync", Lapse::kCapturesWithoutASync),
                    std::pair("ReadsBeyondTheSources", Lapse::kReadsBeyondTheSources),
                    std::pair("KeepsWhatItReadBefore", Lapse::kKeepsWhatItReadBefore),
                    std::pair("LetsACancelledTaskWrite", Lapse::kLetsACancelledTaskWrite)),
    [](const auto& info) { return info.param.first; });

}  // namespace
}  // namespace epochal::test
