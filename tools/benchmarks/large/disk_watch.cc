#include "tools/benchmarks/large/disk_watch.h"

#include "replay/admin/overview.h"
#include "tools/must.h"

namespace epochal::bench {

uint64_t BytesUnder(const std::string& directory) {
  uint64_t bytes = 0;
  for (const replay::StoredFile& file : Must(replay::FilesIn({}, directory))) bytes += file.bytes;
  return bytes;
}

DiskWatch::DiskWatch(const std::string& directory)
    : thread_([this, directory] {
        while (!done_) {
          peak_ = std::max(peak_.load(), BytesUnder(directory));
          std::this_thread::sleep_for(std::chrono::milliseconds(50));
        }
      }) {}

DiskWatch::~DiskWatch() {
  done_ = true;
  thread_.join();
}

}  // namespace epochal::bench
