#include "tools/benchmarks/meters.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <functional>

#include "tools/must.h"

namespace epochal::bench {
namespace {

double FigureIn(const char* path, std::string_view label) {
  std::ifstream file(path);
  std::string word;
  while (file >> word && word != label) {
  }
  double figure = 0;
  Require(static_cast<bool>(file >> figure), "cannot read the process's figures");
  return figure;
}

double PeakResidentBytes() { return FigureIn("/proc/self/status", "VmHWM:") * 1024; }

void WithFile(const std::string& path, const std::function<int(int fd)>& call) {
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0 && errno == ENOENT) return;  // An open store has deleted it.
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

uint64_t BytesWritten() { return static_cast<uint64_t>(FigureIn("/proc/self/io", "wchar:")); }

void Evict(const std::string& directory) {
  Settle(directory);
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    WithFile(entry.path(), [](int fd) { return posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED); });
  }
}

void Preload(const std::string& directory) {
  std::string buffer(size_t{1} << 20, '\0');
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    std::ifstream file(entry.path(), std::ios::binary);
    while (!entry.is_directory() && file.read(buffer.data(), std::ssize(buffer))) {
    }
  }
}

void Settle(const std::string& directory) { WithFile(directory, syncfs); }

}  // namespace epochal::bench
