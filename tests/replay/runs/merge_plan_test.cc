// The planner on runs that are only figures.
#include "replay/upkeep/merge_plan.h"

#include <gtest/gtest.h>

#include "state/upsert/layers/flush.h"

namespace epochal::test {
namespace {

constexpr uint64_t kFlushBytes = uint64_t{150} << 20;

class PlannedStore {
 public:
  // With `updates`, the flush replaces entries that the store has.
  void Flush(bool updates) {
    census_.runs[{++runs_}] = {kFlushBytes, kFlushBytes, ~state::BucketSet()};
    if (!updates) census_.needed_bytes += kFlushBytes;
    written += kFlushBytes;
    while (const std::optional<replay::MergePlan> plan = planner_.Next(census_)) Merge(*plan);
    for (size_t bucket = 0; bucket < 256; ++bucket) {
      const auto has = [bucket](const auto& run) { return run.second.buckets[bucket]; };
      deepest = std::max<uint64_t>(deepest, std::ranges::count_if(census_.runs, has));
    }
  }

  const replay::RunCensus& census() const { return census_; }

  uint64_t written = 0;
  uint64_t deepest = 0;
  uint64_t largest_step = 0;

 private:
  void Merge(const replay::MergePlan& plan) {
    const state::BucketSet range = state::BucketsBetween(plan.begin, plan.end);
    uint64_t bytes = 0;
    for (const state::RunName name : plan.runs) {
      replay::RunCensus::Use& use = census_.runs.at(name);
      const uint64_t taken = use.bytes / use.buckets.count() * (use.buckets & range).count();
      bytes += taken;
      use.bytes -= taken;
      if ((use.buckets &= ~range).none()) census_.runs.erase(name);
    }
    largest_step = std::max(largest_step, bytes);
    bytes = std::min(bytes, census_.needed_bytes / 256 * range.count());
    census_.runs[{++runs_}] = {bytes, bytes, range};
    written += bytes;
    planner_.NoteDone(plan);
  }

  replay::MergePlanner planner_;
  replay::RunCensus census_;
  uint64_t runs_ = 0;
};

TEST(MergePlans, KeepWritesLookupsStepsAndDiskBounded) {
  PlannedStore store;
  for (int flush = 0; flush < 200; ++flush) store.Flush(/*updates=*/false);
  const uint64_t state = store.census().needed_bytes;
  EXPECT_LT(std::exchange(store.written, 0), 6 * state);
  for (int flush = 0; flush < 200; ++flush) {
    store.Flush(/*updates=*/true);
    ASSERT_LE(store.census().file_bytes(), state / 5 * 6);
  }
  EXPECT_LT(store.written, 12 * state);
  EXPECT_LE(store.deepest, 14U);
  EXPECT_LE(store.largest_step, state / 32);
  EXPECT_LT(store.census().runs.size(), 200U);
}

}  // namespace
}  // namespace epochal::test
