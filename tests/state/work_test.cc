// What an operation tells the next checkpoint: when it is due, and what it will have to copy.
#include <gtest/gtest.h>

#include "replay/checkpoint/copy_forecast.h"
#include "schema/encode.h"
#include "state/apply.h"
#include "tests/support/basics.h"

namespace epochal::test {
namespace {

class ReportedWork : public testing::Test {
 protected:
  ReportedWork() { state_.level = kNewestLevel; }

  // As in a replay.
  uint64_t WorkOf(const Operation& operation) {
    const schema::Encoded encoded = Must(schema::Encode(operation));
    state::Prepared prepared;
    Must(state::Prepare(encoded, state_.key_seed, prepared));
    prepared.detail = state::Detail::kNone;
    uint64_t work = 0;
    Must(state::Apply(prepared, state_, work));
    busy_.Applied(prepared, state_);
    return work;
  }

  size_t Keys() const {
    return Must(state::FindPartition(*Must(state::FindTable(state_, "t")), 0))->key_count;
  }

  state::State state_;
  replay::CopyForecast busy_;
};

TEST_F(ReportedWork, OfAReportIsThatOfTheSegmentsThatHaveChanged) {
  WorkOf(CreateTable{"t"});
  for (int64_t i = 0; i < 100; ++i)
    WorkOf(AddSegment{"t", 0, std::to_string(i), NumberedRecords(i * 1000, 1000)});
  WorkOf(StartConsuming{"t", 0, "s"});
  const uint64_t of_all = WorkOf(TakeSnapshot{"t"});
  const uint64_t of_none = WorkOf(TakeSnapshot{"t"});
  WorkOf(epochal::AddRecords{"t", 0, "s", NumberedRecords(0, 1)});
  const uint64_t of_one = WorkOf(TakeSnapshot{"t"});
  EXPECT_GT(of_one, of_none);
  EXPECT_GT(of_all, 20 * of_one);
}

TEST_F(ReportedWork, OfASweepThatCanRemoveNothingIsNextToNone) {
  WorkOf(CreateTable{.table = "t", .metadata_ttl = 1'000'000});
  WorkOf(AddSegment{"t", 0, "old", NumberedRecords(100, 100'000)});
  const uint64_t of_scan = WorkOf(SweepKeys{"t"});
  EXPECT_GT(of_scan, 100 * WorkOf(SweepKeys{"t"}));

  // What it has learnt must not hide a key that comes later with a lower value.
  WorkOf(StartConsuming{"t", 0, "s"});
  WorkOf(epochal::AddRecords{"t", 0, "s", NumberedRecords(0, 10)});
  ASSERT_EQ(Keys(), 100'010U);
  WorkOf(SweepKeys{"t", 0, int64_t{1'000'050}});
  EXPECT_EQ(Keys(), 100'000U);
}

TEST_F(ReportedWork, CountsEachBusyPageOnce) {
  busy_.Watch(true);
  WorkOf(CreateTable{"t"});
  WorkOf(AddSegment{"t", 0, "old", NumberedRecords(0, 100'000)});
  const size_t all = busy_.BusyPages();
  busy_.Watch(true);
  EXPECT_GT(all, 20U);
  WorkOf(StartConsuming{"t", 0, "s"});
  for (size_t i = 0; i < all; ++i) WorkOf(epochal::AddRecords{"t", 0, "s", NumberedRecords(7, 1)});
  EXPECT_EQ(busy_.BusyPages(), 1U);
}

}  // namespace
}  // namespace epochal::test
