#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

#include "base/errors.h"
#include "journal/io/file.h"
#include "replay/archive/object/object.h"
#include "replay/archive/v10/faults.h"

namespace epochal::archive {
namespace {

class FileReader : public RangeReader {
 public:
  explicit FileReader(std::string path) : path_(std::move(path)) {}

  absl::StatusOr<Version> Read(uint64_t offset, uint64_t size, const std::optional<Version>& pin,
                               const Sink& sink) override {
    constexpr uint64_t kStepBytes = uint64_t{1} << 20;
    ++requests_;
    ASSIGN_OR_RETURN(Version version, Stat());
    RETURN_IF_ERROR(CheckVersion(path_, pin, version));
    ASSIGN_OR_RETURN(const auto file,
                     journal::File::Open(journal::Disk(), path_, journal::File::Mode::kRead));
    std::string bytes;
    for (size = std::min(size, version.size - std::min(offset, version.size)); size > 0;) {
      bytes.resize(std::min(size, kStepBytes));
      RETURN_IF_ERROR(file.Read(offset, bytes).status());
      ASSIGN_OR_RETURN(const Version now, Stat());
      RETURN_IF_ERROR(CheckVersion(path_, version, now));
      RETURN_IF_ERROR(sink(bytes));
      bytes_ += bytes.size();
      offset += bytes.size();
      size -= bytes.size();
    }
    return version;
  }

  absl::StatusOr<Version> ReadWhole(const std::function<void(const Version&)>& start,
                                    const Sink& sink) override {
    ASSIGN_OR_RETURN(const Version version, Stat());
    start(version);
    return Read(0, version.size, version, sink);
  }

  std::string name() const override { return path_; }
  std::string identity() const override {
    std::error_code ignored;
    return std::filesystem::absolute(path_, ignored).lexically_normal();
  }
  Traffic traffic() const override { return {requests_, bytes_}; }

 private:
  absl::StatusOr<Version> Stat() const {
    struct stat info {};
    if (stat(path_.c_str(), &info) != 0) return journal::IoError("open", path_, errno);
    if (!S_ISREG(info.st_mode)) return Fail(Error::kInvalid, "{} is not a file", path_);
    return Version{
        static_cast<uint64_t>(info.st_size),
        fmt::format("{:x}-{:x}.{:x}", info.st_ino, info.st_mtim.tv_sec, info.st_mtim.tv_nsec)};
  }

  const std::string path_;
  std::atomic<uint64_t> requests_ = 0;
  std::atomic<uint64_t> bytes_ = 0;
};

}  // namespace

std::unique_ptr<RangeReader> MakeFileReader(const std::string& path) {
  return std::make_unique<FileReader>(path);
}

}  // namespace epochal::archive
