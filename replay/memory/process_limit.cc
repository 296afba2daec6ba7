#include "replay/memory/process_limit.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "journal/io/file.h"

namespace epochal::replay {
namespace {

// Empty if it cannot be read. The kernel's files do not tell their sizes.
std::string KernelFile(const std::string& path) {
  std::string text(size_t{16} << 10, '\0');
  const auto file = journal::File::Open({}, path, journal::File::Mode::kRead);
  text.resize(file.ok() ? file->Read(0, text).value_or(0) : 0);
  return text;
}

// In a container the mount's root is the group itself, so the walk always ends by looking there.
uint64_t LeastOnPath(const std::string& mount, std::string group, std::string_view file) {
  uint64_t least = UINT64_MAX;
  while (true) {
    uint64_t limit = 0;
    if (absl::SimpleAtoi(KernelFile(fmt::format("{}{}/{}", mount, group, file)), &limit)) {
      least = std::min(least, limit);
    }
    const size_t slash = group.rfind('/');
    if (slash == std::string::npos) return least;
    group.resize(slash);
  }
}

}  // namespace

uint64_t ProcessMemoryLimit(const std::string& root) {
  auto least = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) least = std::min(least, limit.rlim_cur);
  }
  const std::string mount = root + "/sys/fs/cgroup";
  const std::string groups = KernelFile(root + "/proc/self/cgroup");
  for (const absl::string_view line : absl::StrSplit(groups, '\n')) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() < 3) continue;
    if (fields[1].empty()) {
      least = std::min({least, LeastOnPath(mount, fields[2], "memory.max"),
                        LeastOnPath(mount, fields[2], "memory.high")});
    } else if (fields[1].find("memory") != std::string::npos) {  // Version 1.
      least = std::min(least, LeastOnPath(mount + "/memory", fields[2], "memory.limit_in_bytes"));
    }
  }
  return least;
}

}  // namespace epochal::replay
