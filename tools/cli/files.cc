#include "tools/cli/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "base/errors.h"
#include "replay/directory/layout.h"
#include "replay/directory/scratch.h"

namespace epochal::cli {
namespace {

// Writes to a path that a rename would destroy: a device, a pipe or a symbolic link.
absl::Status WriteInPlace(const std::string& path, std::string_view bytes) {
  const int fd = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (fd < 0) return journal::IoError("write", path, errno);
  Output out(fd);
  out.text() = bytes;
  const absl::Status written = out.Flush();
  close(fd);
  return written.ok() ? written : At(path, written);
}

}  // namespace

absl::Status CheckNotOfAStore(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  fs::path own = fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  const fs::path folder = own.parent_path().filename();
  if (folder == "journal" || folder == "images") {
    own = own.parent_path();
  } else if (own.filename() != "mark" && own.filename() != "etcd" && own.filename() != "lock" &&
             own.filename() != "settings") {
    return absl::OkStatus();
  }
  const std::string store = own.parent_path();
  if (!fs::exists(journal::MarkPath(store), ignored) &&
      !fs::exists(replay::EtcdSettingsPath(store), ignored))
    return absl::OkStatus();
  return Fail(Error::kInvalid, "{} is among the files of a store; write elsewhere", path);
}

bool IsDirectory(const std::string& path) {
  struct stat info {};
  return stat(path.c_str(), &info) == 0 && S_ISDIR(info.st_mode);
}

absl::StatusOr<std::string> ReadWholeFile(const std::string& path) {
  RETURN_IF_ERROR(replay::CleanPath(path).status());
  constexpr size_t kStep = size_t{1} << 20;
  const int fd = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return journal::IoError("open", path, errno);
  std::string bytes;
  ssize_t got = 0;
  do {
    const size_t held = bytes.size();
    bytes.resize(held + kStep);
    got = read(fd, &bytes[held], kStep);
    bytes.resize(held + std::max<ssize_t>(got, 0));
  } while (got > 0);
  const int error = errno;
  close(fd);
  if (got < 0) return journal::IoError("read", path, error);
  return bytes;
}

absl::Status WriteWholeFile(const std::string& path, std::string_view bytes, Output& out) {
  if (path == "-") {
    out.text() += bytes;
    return out.Flush();
  }
  RETURN_IF_ERROR(replay::CleanPath(path).status());
  RETURN_IF_ERROR(CheckNotOfAStore(path));
  if (struct stat info{}; lstat(path.c_str(), &info) == 0 && !S_ISREG(info.st_mode)) {
    return WriteInPlace(path, bytes);
  }
  return replay::WriteWhole(path, [bytes](const journal::File& file) {
    const mode_t mask = umask(0);
    umask(mask);
    chmod(file.path().c_str(), 0666 & ~mask);  // Not private, unlike a store's files.
    return file.Write(0, bytes);
  });
}

}  // namespace epochal::cli
