// Which runs to merge next.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>

#include "state/upsert/layers/piece.h"

namespace epochal::replay {

// A state's runs in figures.
struct RunCensus {
  struct Use {
    uint64_t file_bytes = 0;
    uint64_t bytes = 0;  // Of its pieces, within `buckets`.
    state::BucketSet buckets{};
  };

  uint64_t file_bytes() const;

  std::map<state::RunName, Use> runs;
  uint64_t needed_bytes = 0;  // About what the entries that are not gone take.
};

// One step: what these runs have in a range of buckets becomes one new run.
struct MergePlan {
  std::set<state::RunName> runs{};
  size_t begin = 0;
  size_t end = 0;
  uint64_t bytes = 0;   // To be read.
  bool of_all = false;  // It takes every run that has the range.
  bool urgent = false;  // Flushes should wait for it.
};

// Merges runs of like size once there are four, which bounds how many a lookup must ask and how
// often an entry is written again. Once a sixth of the runs' bytes are of no use, it also merges
// all runs, a range of buckets at a time, round and round.
class MergePlanner {
 public:
  // A step reads about this much, or a 32nd of all if that is more.
  explicit MergePlanner(uint64_t step_bytes = uint64_t{256} << 20) : step_bytes_(step_bytes) {}

  std::optional<MergePlan> Next(const RunCensus& census) const;
  void NoteDone(const MergePlan& plan);

  // A step towards rewriting all the runs of the census, which must have some.
  MergePlan NextOfAll(const RunCensus& census) const;

 private:
  std::optional<MergePlan> NextBySize(const RunCensus& census) const;
  MergePlan Around(size_t bucket, uint64_t most_density, const RunCensus& census) const;

  uint64_t step_bytes_;
  std::optional<size_t> next_to_clean_;  // A bucket.
};

}  // namespace epochal::replay
