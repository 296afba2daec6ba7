#pragma once

#include <array>
#include <string_view>

#include "base/mutex.h"

namespace epochal::replay {

// Takes a range of a file's read-only mapping out of the process's size. The bytes stay in the page
// cache, and come back if they are used.
void UnmapForNow(std::string_view range);

// Does that to each range of a scan, once some dozens of others have been visited. Any thread may
// call.
class MappingWindow {
 public:
  void Visit(std::string_view range);

 private:
  Mutex mutex_;
  std::array<std::string_view, 64> recent_ ABSL_GUARDED_BY(mutex_);
  size_t last_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace epochal::replay
