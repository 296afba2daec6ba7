#include "replay/upkeep/merge_plan.h"

#include <algorithm>
#include <vector>

#include "state/upsert/layers/flush.h"

namespace epochal::replay {
namespace {

constexpr size_t kBuckets = state::BucketSet().size();
constexpr size_t kFewestToMerge = 4;

// With more runs than this in one bucket, lookups pay more for filters than for their block.
constexpr size_t kMostRunsPerBucket = 16;

// Runs that are smaller than this all count as one size. Less waste than this is left alone.
constexpr uint64_t kSmallBytes = uint64_t{1} << 20;

// A run's bytes in each of its buckets, since keys spread evenly.
uint64_t DensityOf(const RunCensus::Use& use) {
  return std::max(use.bytes / use.buckets.count(), kSmallBytes / kBuckets);
}

// The densities of the runs that have a bucket, ascending.
std::vector<uint64_t> StackAt(size_t bucket, const RunCensus& census) {
  std::vector<uint64_t> stack;
  for (const auto& [name, use] : census.runs) {
    if (use.buckets[bucket]) stack.push_back(DensityOf(use));
  }
  std::sort(stack.begin(), stack.end());
  return stack;
}

// The greatest density such that merging all runs up to it triples the largest of them, or 0.
uint64_t DensityToMerge(const std::vector<uint64_t>& stack) {
  uint64_t found = 0;
  uint64_t sum = 0;
  for (size_t at = 0; at < stack.size(); ++at) {
    sum += stack[at];
    if (at + 1 >= kFewestToMerge && sum >= 3 * stack[at]) found = stack[at];
  }
  return found == 0 && stack.size() > kMostRunsPerBucket ? stack[kFewestToMerge - 1] : found;
}

size_t FullestBucket(const RunCensus& census) {
  std::vector<uint64_t> bytes(kBuckets);
  for (const auto& [name, use] : census.runs) {
    for (size_t bucket = 0; bucket < kBuckets; ++bucket)
      bytes[bucket] += use.buckets[bucket] ? DensityOf(use) : 0;
  }
  return std::max_element(bytes.begin(), bytes.end()) - bytes.begin();
}

}  // namespace

uint64_t RunCensus::file_bytes() const {
  uint64_t bytes = 0;
  for (const auto& [name, use] : runs) bytes += use.file_bytes;
  return bytes;
}

// Ranges are powers of two and aligned, so that the edges of successive merges coincide.
MergePlan MergePlanner::Around(size_t bucket, uint64_t most_density,
                               const RunCensus& census) const {
  const uint64_t limit = std::max(step_bytes_, census.needed_bytes / 32);
  for (size_t width = kBuckets;; width /= 2) {
    MergePlan plan{{}, bucket / width * width, bucket / width * width + width};
    const state::BucketSet range = state::BucketsBetween(plan.begin, plan.end);
    for (const auto& [name, use] : census.runs) {
      const size_t shared = (use.buckets & range).count();
      if (shared == 0 || DensityOf(use) > most_density) continue;
      plan.runs.insert(name);
      plan.bytes += use.bytes / use.buckets.count() * shared;
    }
    if (plan.bytes <= limit || width == 1) return plan;
  }
}

std::optional<MergePlan> MergePlanner::NextBySize(const RunCensus& census) const {
  if (census.runs.size() < kFewestToMerge) return std::nullopt;
  std::optional<MergePlan> plan;
  size_t deepest = 0;
  for (size_t bucket = 0; bucket < kBuckets; ++bucket) {
    const std::vector<uint64_t> stack = StackAt(bucket, census);
    const uint64_t density = DensityToMerge(stack);
    if (density == 0 || stack.size() <= deepest) continue;
    deepest = stack.size();
    plan = Around(bucket, density, census);
    plan->urgent = deepest > kMostRunsPerBucket;
  }
  return plan;
}

MergePlan MergePlanner::NextOfAll(const RunCensus& census) const {
  state::BucketSet used;
  for (const auto& [name, use] : census.runs) used |= use.buckets;
  size_t bucket = next_to_clean_ ? *next_to_clean_ : FullestBucket(census);
  while (!used[bucket]) bucket = (bucket + 1) % kBuckets;
  MergePlan plan = Around(bucket, UINT64_MAX, census);
  plan.of_all = true;
  return plan;
}

std::optional<MergePlan> MergePlanner::Next(const RunCensus& census) const {
  const uint64_t waste = census.file_bytes() - std::min(census.file_bytes(), census.needed_bytes);
  const bool wasteful = waste > std::max(census.needed_bytes / 5, kSmallBytes);
  const bool urgent = waste > std::max(census.needed_bytes / 3 * 2, step_bytes_);
  std::optional<MergePlan> plan = NextBySize(census);
  if (!wasteful || (plan && (plan->urgent || !urgent))) return plan;
  plan = NextOfAll(census);
  plan->urgent = urgent;
  return plan;
}

void MergePlanner::NoteDone(const MergePlan& plan) {
  if (plan.of_all) next_to_clean_ = plan.end % kBuckets;
}

}  // namespace epochal::replay
