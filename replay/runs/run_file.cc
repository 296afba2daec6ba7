#include "replay/runs/run_file.h"

#include <charconv>

#include "base/errors.h"
#include "replay/runs/format.h"

namespace epochal::replay {

std::string RunFileName(RunName name) {
  return fmt::format("{:020}-{:016x}.run", name.index, name.id);
}

std::optional<RunName> ParseRunFileName(std::string_view file_name) {
  RunName name;
  const char* const end = file_name.data() + file_name.size();
  const char* const dash = std::from_chars(file_name.data(), end, name.index).ptr;
  if (dash != end) std::from_chars(dash + 1, end, name.id, 16);
  return RunFileName(name) == file_name ? std::optional(name) : std::nullopt;
}

absl::StatusOr<std::shared_ptr<RunFile>> RunFile::Open(const journal::Disk& disk,
                                                       const std::string& folder, RunName name,
                                                       uint64_t bytes) {
  const std::string path = folder + "/" + RunFileName(name);
  absl::StatusOr<journal::File> file = journal::File::Open(disk, path, journal::File::Mode::kRead);
  if (!absl::IsNotFound(file.status())) RETURN_IF_ERROR(file.status());
  auto run = std::make_shared<RunFile>(name, file.ok() ? *std::move(file) : journal::File(), false);
  run->path_ = path;
  run->bytes_ = bytes;
  if (!run->file_.is_open()) {
    run->fault_ = run->Damaged(0, "the file is missing");
    return run;
  }
  ASSIGN_OR_RETURN(const uint64_t size, run->file_.Size());
  if (size != bytes) {
    run->fault_ = run->Damaged(std::min(size, bytes),
                               fmt::format("it has {} bytes, and should have {}", size, bytes));
  }
  run->file_.ExpectRandomReads();
  return run;
}

void RunFile::Seal(uint64_t bytes) {
  bytes_ = bytes;
  file_.ExpectRandomReads();
}

absl::StatusOr<std::string_view> RunFile::Read(Extent extent, std::string& buffer) const {
  RETURN_IF_ERROR(fault_);
  if (extent.offset > bytes_ || extent.size > bytes_ - extent.offset) {
    return Damaged(bytes_, "a chunk is said to lie beyond its end");
  }
  if (buffer.size() < extent.size) buffer.resize(extent.size);
  ASSIGN_OR_RETURN(const size_t read, file_.Read(extent.offset, {buffer.data(), extent.size}));
  if (read < extent.size) return Damaged(extent.offset + read, "the file ends early");
  return std::string_view(buffer.data(), read);
}

absl::StatusOr<std::string_view> RunFile::BodyOf(std::string_view chunk, uint64_t offset) const {
  if (chunk.size() < kChecksumBytes ||
      journal::Load<uint64_t>(chunk.data()) !=
          ChunkChecksum(chunk.substr(kChecksumBytes), name_.id, offset)) {
    return Damaged(
        offset, fmt::format("the {} bytes from there do not match their checksum", chunk.size()));
  }
  return chunk.substr(kChecksumBytes);
}

absl::StatusOr<std::string_view> RunFile::ReadChunk(Extent extent, std::string& buffer) const {
  ASSIGN_OR_RETURN(const std::string_view chunk, Read(extent, buffer));
  return BodyOf(chunk, extent.offset);
}

absl::Status RunFile::Damaged(uint64_t offset, std::string_view what) const {
  return journal::Damaged(path_, offset, what);
}

}  // namespace epochal::replay
