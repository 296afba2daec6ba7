#include "replay/retention.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "replay/image.h"
#include "schema/fail.h"

namespace epochal::replay {
namespace {

class Trimmer {
 public:
  Trimmer(FileSystem& fs, const std::string& directory) : fs_(fs), directory_(directory) {}

  absl::Status Run(journal::Appender& journal, uint64_t newest, uint64_t history_bytes) {
    ASSIGN_OR_RETURN(images_, ListImages(fs_, directory_));
    ASSIGN_OR_RETURN(segments_, journal::ListSegments(fs_, directory_));
    ASSIGN_OR_RETURN(const journal::MarkReading reading, journal::ReadMark(fs_, directory_));
    const uint64_t earliest = reading.mark.oldest_segment - 1;

    // With no second image, the whole history is the fallback.
    uint64_t start = earliest;
    for (size_t i = images_.size(); i-- > 0 && images_[i] > earliest;) {
      if (images_[i] >= newest) continue;
      ASSIGN_OR_RETURN(const bool sound, IsSound(images_[i]));
      if (!sound) continue;
      ASSIGN_OR_RETURN(start, HistoryStart(earliest, images_[i], history_bytes));
      break;
    }

    RETURN_IF_ERROR(journal.Trim(start + 1));
    for (const uint64_t image : images_) {
      if (image < start || std::count(damaged_.begin(), damaged_.end(), image) > 0) {
        RETURN_IF_ERROR(journal::Remove(fs_, ImagePath(directory_, image)));
      }
    }
    return absl::OkStatus();
  }

 private:
  // Whether a recovery could start from it. One that cannot be read just now is an error, and one
  // from another store or history is left for the operator.
  absl::StatusOr<bool> IsSound(uint64_t index) {
    const absl::StatusOr<Image> image = Image::Open(fs_, directory_, index);
    if (absl::IsDataLoss(image.status())) {
      damaged_.push_back(index);
      return false;
    }
    RETURN_IF_ERROR(image.status());
    const auto file = journal::File::Open(fs_, journal::SegmentPath(directory_, index + 1),
                                          journal::File::Mode::kRead);
    const auto next = file.ok() ? journal::ReadSegmentHeader(*file) : file.status();
    if (absl::IsUnavailable(next.status())) return next.status();
    return next.ok() && next->identity.id == image->header().store &&
           next->start == image->header().position;
  }

  // The lowest index from which the files up to the image at `fallback` fit in `budget`.
  absl::StatusOr<uint64_t> HistoryStart(uint64_t earliest, uint64_t fallback, uint64_t budget) {
    ASSIGN_OR_RETURN(uint64_t bytes, BytesBetween(earliest, fallback));
    if (bytes <= budget) return earliest;
    uint64_t start = earliest;
    for (const uint64_t image : images_) {
      if (image <= earliest || image >= fallback) continue;
      ASSIGN_OR_RETURN(const uint64_t dropped, BytesBetween(start, image));
      bytes -= dropped;
      start = image;
      if (bytes > budget) continue;
      ASSIGN_OR_RETURN(const bool sound, IsSound(image));
      if (sound) return image;
    }
    return fallback;
  }

  // What it takes to hold the history from one index up to, and without, the image at another.
  absl::StatusOr<uint64_t> BytesBetween(uint64_t from, uint64_t to) {
    std::vector<std::string> paths;
    for (const uint64_t image : images_) {
      if (image >= from && image < to) paths.push_back(ImagePath(directory_, image));
    }
    for (const uint64_t first : segments_) {
      if (first > from && first <= to) paths.push_back(journal::SegmentPath(directory_, first));
    }
    uint64_t bytes = 0;
    for (const std::string& path : paths) {
      ASSIGN_OR_RETURN(const uint64_t size, journal::FileSize(fs_, path));
      bytes += size;
    }
    return bytes;
  }

  FileSystem& fs_;
  const std::string& directory_;
  std::vector<uint64_t> images_;
  std::vector<uint64_t> segments_;
  std::vector<uint64_t> damaged_;
};

}  // namespace

absl::Status TrimHistory(FileSystem& fs, const std::string& directory, journal::Appender& journal,
                         uint64_t newest, uint64_t history_bytes) {
  return Trimmer(fs, directory).Run(journal, newest, history_bytes);
}

}  // namespace epochal::replay
