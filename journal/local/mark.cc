#include "journal/local/mark.h"

#include "base/errors.h"
#include "journal/local/listing.h"

namespace epochal::journal {
namespace {

constexpr size_t kSlots = 2;

absl::StatusOr<Mark> ParseSlot(std::string_view bytes, size_t slot, std::string_view path) {
  const size_t offset = std::min(slot * kBlockBytes, bytes.size());
  ASSIGN_OR_RETURN(const std::string_view content,
                   UnsealBlock(Mark::kMagic, bytes.substr(offset), path, offset));
  return Load<Mark>(content.data());
}

absl::StatusOr<MarkReading> Parse(std::string_view bytes, std::string_view path) {
  const absl::StatusOr<Mark> first = ParseSlot(bytes, 0, path);
  const absl::StatusOr<Mark> second = ParseSlot(bytes, 1, path);
  if (absl::IsUnimplemented(first.status())) return first.status();
  if (absl::IsUnimplemented(second.status())) return second.status();
  if (!first.ok() && !second.ok()) return first.status();
  if (!first.ok()) return MarkReading{*second, first.status()};
  if (!second.ok()) return MarkReading{*first, second.status()};
  if (first->identity != second->identity) {
    return Damaged(path, kBlockBytes, "its slots belong to different stores");
  }
  return MarkReading{first->sequence > second->sequence ? *first : *second, absl::OkStatus()};
}

}  // namespace

std::string MarkPath(const std::string& directory) { return directory + "/mark"; }

absl::StatusOr<MarkReading> ReadMark(const Disk& disk, const std::string& directory) {
  ASSIGN_OR_RETURN(const File file, File::Open(disk, MarkPath(directory), File::Mode::kRead));
  // A slot can be caught in the middle of a write, so damage counts only once it reads the same
  // twice. The sync between the reads waits for a writer that was descheduled in mid-write.
  std::string previous;
  while (true) {
    std::string bytes(kSlots * kBlockBytes, '\0');
    ASSIGN_OR_RETURN(const size_t read, file.Read(0, bytes));
    bytes.resize(read);
    absl::StatusOr<MarkReading> reading = Parse(bytes, file.path());
    if ((reading.ok() && reading->flaw.ok()) || bytes == previous) return reading;
    previous = std::move(bytes);
    RETURN_IF_ERROR(file.Sync());
  }
}

absl::Status CreateMark(const Disk& disk, const std::string& directory, Mark mark) {
  std::string slots;
  for (mark.sequence = 0; mark.sequence < kSlots; ++mark.sequence) {
    slots += SealBlock(Mark::kMagic, BytesOf(mark));
  }
  return ReplaceFile(disk, MarkPath(directory), slots);
}

absl::Status WriteMark(const File& file, const Mark& mark) {
  RETURN_IF_ERROR(
      file.Write(mark.sequence % kSlots * kBlockBytes, SealBlock(Mark::kMagic, BytesOf(mark))));
  return file.Sync();
}

}  // namespace epochal::journal
