#include "tools/benchmarks/meters.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <functional>

#include "tools/must.h"

namespace epochal::bench {
namespace {

double PeakResidentBytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  double kibibytes = 0;
  Require(static_cast<bool>(status >> kibibytes), "cannot read the peak memory");
  return kibibytes * 1024;
}

void WithFile(const std::string& path, const std::function<int(int fd)>& call) {
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool done = fd >= 0 && call(fd) == 0;
  close(fd);
  Require(done, "cannot flush the page cache");
}

}  // namespace

MemoryMeter::MemoryMeter() {
  malloc_trim(0);  // Otherwise freed memory would be reused without being counted.
  Require((std::ofstream("/proc/self/clear_refs") << "5" << std::flush).good(),
          "cannot reset the peak memory");
  start_ = PeakResidentBytes();
}

double MemoryMeter::peak_bytes() const { return PeakResidentBytes() - start_; }

void Evict(const std::string& directory) {
  Settle(directory);
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    WithFile(entry.path(), [](int fd) { return posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED); });
  }
}

void Settle(const std::string& directory) { WithFile(directory, syncfs); }

}  // namespace epochal::bench
