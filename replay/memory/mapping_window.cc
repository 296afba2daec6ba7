#include "replay/memory/mapping_window.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <utility>

namespace epochal::replay {

void UnmapForNow(std::string_view range) {
  if (range.empty()) return;
  const size_t skew = reinterpret_cast<uintptr_t>(range.data()) % getpagesize();
  madvise(const_cast<char*>(range.data() - skew), range.size() + skew, MADV_DONTNEED);
}

void MappingWindow::Visit(std::string_view range) {
  MutexLock lock(mutex_);
  if (recent_[last_].data() == range.data()) return;
  last_ = (last_ + 1) % recent_.size();
  const std::string_view oldest = std::exchange(recent_[last_], range);
  lock.Unlock();
  UnmapForNow(oldest);
}

}  // namespace epochal::replay
