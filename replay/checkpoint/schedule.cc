#include "replay/checkpoint/schedule.h"

#include <algorithm>

namespace epochal::replay {
namespace {

// Writing a byte of an image takes about as long as replaying this many of operations.
constexpr uint64_t kWorkPerImageByte = 3;

// An attempt can write a whole image before it fails, so a lasting fault must not cause many. Yet
// the journal grows meanwhile, so the store should not be long in noticing that it has passed.
constexpr std::chrono::seconds kFirstPause{1};
constexpr std::chrono::seconds kLongestPause{300};

}  // namespace

bool CheckpointSchedule::IsDue(Effort effort, Time now) const {
  const uint64_t owed = std::max(effort.work - begun_.work, effort.disk_bytes - begun_.disk_bytes);
  return owed > std::max(min_bytes_, image_bytes_ * kWorkPerImageByte) && now >= not_before_;
}

void CheckpointSchedule::Begin(Effort effort) { begun_ = effort; }

void CheckpointSchedule::Succeed(uint64_t image_bytes) {
  image_bytes_ = image_bytes;
  saved_ = begun_;
  pause_ = {};
  not_before_ = {};
}

void CheckpointSchedule::Fail(Time now) {
  begun_ = saved_;
  pause_ = std::clamp<Time>(2 * pause_, kFirstPause, kLongestPause);
  not_before_ = now + pause_;
}

}  // namespace epochal::replay
