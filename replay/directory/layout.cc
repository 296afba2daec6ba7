#include "replay/directory/layout.h"

#include "base/errors.h"
#include "epochal/limits.h"
#include "replay/image/image.h"
#include "replay/recovery/remote.h"

namespace epochal::replay {
namespace {

constexpr std::string_view kImageSuffix = ".image";

absl::StatusOr<std::shared_ptr<const journal::Journal>> ListFiles(const Disk& disk,
                                                                  const std::string& directory) {
  absl::StatusOr<journal::Listing> listing = journal::List(disk, directory);
  if (absl::IsNotFound(listing.status())) {
    if (journal::Stat(disk, EtcdSettingsPath(directory)).ok()) {
      return Fail(
          Error::kInvalid,
          "{} has its journal on etcd; open it with etcd::Replica, or name it with etcd::Locate",
          directory);
    }
    ASSIGN_OR_RETURN(const bool holds_data, HoldsData(disk, directory));
    if (!holds_data) return NotAStore(directory);
    listing = journal::List(disk, directory);  // A writer may have created all of it just now.
  }
  if (absl::IsNotFound(listing.status())) {
    return journal::Damaged(journal::MarkPath(directory), 0,
                            "the file is missing, so the journal's true length is unknown");
  }
  RETURN_IF_ERROR(listing.status());
  return std::make_shared<journal::Listing>(*std::move(listing));
}

}  // namespace

std::string ImageFolder(const std::string& directory) { return directory + "/images"; }

std::string ImagePath(const std::string& directory, uint64_t index) {
  return ImageFolder(directory) + "/" + journal::IndexedName(index, kImageSuffix);
}

std::string ImageScratchPath(const std::string& directory) {
  return ImageFolder(directory) + "/" + std::string(journal::kScratchSuffix);
}

absl::StatusOr<std::vector<uint64_t>> ListImages(const Disk& disk, const std::string& directory) {
  return journal::ListIndexed(disk, ImageFolder(directory), kImageSuffix);
}

absl::Status RemoveImagesAndRuns(const Disk& disk, const std::string& directory) {
  ASSIGN_OR_RETURN(const std::vector<uint64_t> images, ListImages(disk, directory));
  for (const uint64_t index : images)
    RETURN_IF_ERROR(journal::Remove(disk, ImagePath(directory, index)));
  if (!journal::Stat(disk, ImageFolder(directory)).ok()) return absl::OkStatus();
  return RunFolder({}, disk, directory).DeleteUnused().status();
}

absl::StatusOr<std::string> CleanPath(std::string path) {
  if (path.empty()) return Fail(Error::kInvalid, "the store's path is empty");
  if (path.find('\0') != std::string::npos) return Fail(Error::kInvalid, "the path holds a NUL");
  // The error does not quote the URL, which may hold a secret.
  if (const size_t colon = path.find("://"); colon != std::string::npos && path.find('/') > colon) {
    return Fail(Error::kInvalid, "a local path is expected here, and not a URL");
  }
  while (path.size() > 1 && path.back() == '/') path.pop_back();
  return path;
}

absl::StatusOr<bool> HoldsData(const Disk& disk, const std::string& directory) {
  ASSIGN_OR_RETURN(const auto images, ListImages(disk, directory));
  ASSIGN_OR_RETURN(const auto logs, journal::ListLogs(disk, directory));
  if (!images.empty() || (!logs.empty() && logs.back() != 1)) return true;
  if (logs.empty()) return false;
  ASSIGN_OR_RETURN(const uint64_t size, journal::FileSize(disk, journal::LogPath(directory, 1)));
  return size > journal::kBlockBytes;
}

std::string EtcdSettingsPath(const std::string& directory) { return directory + "/etcd"; }

std::string SocketPath(const std::string& directory) { return directory + "/socket"; }

std::string RestoreStagingPath(const std::string& directory) {
  return directory + "/.epochal-restore";
}

uint64_t Acknowledged(const Disk& disk, const std::string& directory,
                      const journal::Journal& journal, const std::vector<uint64_t>& images) {
  uint64_t acknowledged = journal.acknowledged();
  for (const uint64_t index : images) {
    if (index <= acknowledged) continue;
    // The header's index differs from the one in the name only if the file was renamed.
    const auto image = Image::Open(disk, ImagePath(directory, index));
    acknowledged = std::max(acknowledged, image.ok() ? image->header().position.index : index);
  }
  return acknowledged;
}

absl::StatusOr<Survey> SurveyStore(const Disk& disk, const std::string& directory, Remote* remote) {
  // Images first, so that the journal as it is listed reaches all of them.
  ASSIGN_OR_RETURN(auto images, ListImages(disk, directory));
  ASSIGN_OR_RETURN(auto journal, remote == nullptr ? ListFiles(disk, directory) : remote->List());
  RETURN_IF_ERROR(CheckFirstLevel(directory, journal->identity()));
  const uint64_t acknowledged = Acknowledged(disk, directory, *journal, images);
  return Survey{disk, directory, std::move(images), std::move(journal), acknowledged};
}

absl::Status CheckFirstLevel(const std::string& directory, journal::Identity identity) {
  if (identity.level <= kNewestLevel) return absl::OkStatus();
  return journal::TooNew(directory, fmt::format("it was created at level {}", identity.level));
}

absl::Status NotAStore(const std::string& directory) {
  return Fail(Error::kNotFound,
              "{} is not a store; check the path, or create one with `epochal init`", directory);
}

absl::Status Trimmed(const Survey& survey) {
  return Fail(Error::kInvalid,
              "that history of {} was trimmed: the earliest index is {}, and its operations start "
              "at {}",
              survey.directory, survey.earliest_index(), survey.earliest_index() + 1);
}

}  // namespace epochal::replay
