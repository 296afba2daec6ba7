#include "tools/cli/stores.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

#include "journal/status_macros.h"
#include "tools/cli/terminal.h"
#include "tools/json/output.h"

namespace epochal::cli {
namespace {

// The copy lasts as long as the process.
absl::StatusOr<std::string> CopyStdin() {
  const int fd = memfd_create("image", MFD_CLOEXEC);
  if (fd < 0) return journal::IoError("copy", "stdin", errno);
  json::Output copy(fd);
  while (true) {
    copy.text().resize(size_t{1} << 20);
    const ssize_t got = read(STDIN_FILENO, copy.text().data(), copy.text().size());
    if (got < 0) return journal::IoError("read", "stdin", errno);
    if (got == 0) return fmt::format("/proc/self/fd/{}", fd);
    copy.text().resize(got);
    RETURN_IF_ERROR(copy.Flush());
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<replay::Engine>> OpenToWrite(const std::string& directory,
                                                            Options options,
                                                            replay::Engine::Mode mode) {
  options.logger = [](Severity severity, std::string_view message) {
    if (severity != Severity::kInfo) Complain(fmt::format("warning: {}", message));
  };
  Activity activity("replaying");
  return replay::Engine::Open(directory, mode, options, {.progress = activity.progress()});
}

absl::StatusOr<replay::Recovery> RecoverToRead(const std::string& directory, bool from_start,
                                               std::optional<uint64_t> at) {
  using From = replay::RecoveryRequest::From;
  ASSIGN_OR_RETURN(const std::string path, replay::CleanPath(directory));
  Activity activity("replaying");
  ASSIGN_OR_RETURN(replay::Recovery recovery,
                   replay::Recover(journal::FileSystem::Posix(), path,
                                   {.from = from_start ? From::kStart : From::kNewestImage,
                                    .at = at,
                                    .progress = activity.progress()}));
  for (const absl::Status& flaw : recovery.flaws) {
    Complain(fmt::format("warning: {}. The state was recovered without it", MessageOf(flaw)));
  }
  return recovery;
}

absl::StatusOr<std::optional<std::string>> AsImageFile(const std::string& path) {
  if (path == "-") return CopyStdin();
  struct stat info {};
  if (stat(path.c_str(), &info) != 0 || S_ISDIR(info.st_mode)) return std::nullopt;
  if (S_ISREG(info.st_mode)) return path;
  return Fail(Error::kInvalid, "{} is neither a directory nor a file; give a pipe as stdin, with -",
              path);
}

int LevelOr(std::optional<uint64_t> level, int otherwise) {
  return level ? static_cast<int>(std::min<uint64_t>(*level, INT_MAX)) : otherwise;
}

}  // namespace epochal::cli
