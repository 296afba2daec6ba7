#include "journal/local/listing.h"

#include <charconv>

#include <fmt/core.h>

#include "base/errors.h"

namespace epochal::journal {
namespace {

constexpr std::string_view kSegmentSuffix = ".log";

// The oldest segments are the ones that a writer trims. Holding more of them open than this would
// come too near the usual limit of 1,024 files.
constexpr size_t kMaxPinned = 200;

absl::Status AddSegments(Listing& listing) {
  const Disk& disk = listing.disk;
  // A listing can miss a file that appears meanwhile and yet see a later one. The second is
  // complete up to the newest in the first.
  ASSIGN_OR_RETURN(const auto first, ListSegments(disk, listing.directory));
  ASSIGN_OR_RETURN(const auto second, ListSegments(disk, listing.directory));
  for (const uint64_t index : second) {
    if (index < listing.mark.oldest_segment || first.empty() || index > first.back()) continue;
    Listing::Segment segment{index, {}};
    if (listing.segments.size() < kMaxPinned) {
      auto file = File::Open(disk, SegmentPath(listing.directory, index), File::Mode::kRead);
      if (absl::IsNotFound(file.status())) continue;
      ASSIGN_OR_RETURN(segment.pinned, std::move(file));
    }
    listing.segments.push_back(std::move(segment));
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

std::string SegmentFolder(const std::string& directory) { return directory + "/journal"; }

std::string SegmentPath(const std::string& directory, uint64_t first_index) {
  return SegmentFolder(directory) + "/" + IndexedName(first_index, kSegmentSuffix);
}

absl::StatusOr<std::vector<uint64_t>> ListSegments(const Disk& disk, const std::string& directory) {
  return ListIndexed(disk, SegmentFolder(directory), kSegmentSuffix);
}

std::string SegmentScratchPath(const std::string& directory) {
  return SegmentFolder(directory) + "/" + std::string(kScratchSuffix);
}

absl::StatusOr<Listing> List(const Disk& disk, const std::string& directory) {
  ASSIGN_OR_RETURN(MarkReading before, ReadMark(disk, directory));
  while (true) {
    Listing listing;
    listing.disk = disk;
    listing.directory = directory;
    listing.mark = before.mark;
    listing.mark_flaw = before.flaw;
    RETURN_IF_ERROR(AddSegments(listing));
    // A writer moves `oldest_segment` before it deletes anything.
    ASSIGN_OR_RETURN(before, ReadMark(disk, directory));
    if (before.mark.oldest_segment == listing.mark.oldest_segment) return listing;
  }
}

}  // namespace epochal::journal
