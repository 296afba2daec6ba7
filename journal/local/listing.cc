#include "journal/local/listing.h"

#include <charconv>

#include <fmt/core.h>

#include "base/errors.h"

namespace epochal::journal {
namespace {

constexpr std::string_view kLogSuffix = ".log";

// The oldest log files are the ones that a writer trims. Holding more of them open than this would
// come too near the usual limit of 1,024 files.
constexpr size_t kMaxPinned = 200;

absl::Status AddLogs(Listing& listing) {
  const Disk& disk = listing.disk;
  // A directory listing can miss a file that is created meanwhile, yet show a later one. So list
  // twice: the second listing is complete up to the newest file in the first.
  ASSIGN_OR_RETURN(const auto first, ListLogs(disk, listing.directory));
  ASSIGN_OR_RETURN(const auto second, ListLogs(disk, listing.directory));
  for (const uint64_t index : second) {
    if (index < listing.mark.oldest_log || first.empty() || index > first.back()) continue;
    Listing::Log log{index, {}};
    if (listing.logs.size() < kMaxPinned) {
      auto file = File::Open(disk, LogPath(listing.directory, index), File::Mode::kRead);
      if (absl::IsNotFound(file.status())) continue;
      ASSIGN_OR_RETURN(log.pinned, std::move(file));
    }
    listing.logs.push_back(std::move(log));
  }
  return absl::OkStatus();
}

}  // namespace

std::string IndexedName(uint64_t index, std::string_view suffix) {
  return fmt::format("{:020}{}", index, suffix);
}

absl::StatusOr<std::vector<uint64_t>> ListIndexed(const Disk& disk, const std::string& folder,
                                                  std::string_view suffix) {
  std::vector<uint64_t> indexes;
  const auto names = ListDirectory(disk, folder);
  if (absl::IsNotFound(names.status())) return indexes;
  RETURN_IF_ERROR(names.status());
  for (const std::string& name : *names) {
    uint64_t index = 0;
    std::from_chars(name.data(), name.data() + name.size(), index);
    if (name == IndexedName(index, suffix)) indexes.push_back(index);
  }
  return indexes;
}

std::string LogFolder(const std::string& directory) { return directory + "/journal"; }

std::string LogPath(const std::string& directory, uint64_t first_index) {
  return LogFolder(directory) + "/" + IndexedName(first_index, kLogSuffix);
}

absl::StatusOr<std::vector<uint64_t>> ListLogs(const Disk& disk, const std::string& directory) {
  return ListIndexed(disk, LogFolder(directory), kLogSuffix);
}

std::string LogScratchPath(const std::string& directory) {
  return LogFolder(directory) + "/" + std::string(kScratchSuffix);
}

absl::StatusOr<Listing> List(const Disk& disk, const std::string& directory) {
  ASSIGN_OR_RETURN(MarkReading before, ReadMark(disk, directory));
  while (true) {
    Listing listing;
    listing.disk = disk;
    listing.directory = directory;
    listing.mark = before.mark;
    listing.mark_flaw = before.flaw;
    RETURN_IF_ERROR(AddLogs(listing));
    // A writer moves `oldest_log` before it deletes anything.
    ASSIGN_OR_RETURN(before, ReadMark(disk, directory));
    if (before.mark.oldest_log == listing.mark.oldest_log) return listing;
  }
}

}  // namespace epochal::journal
