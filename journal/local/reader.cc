#include "journal/local/reader.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/errors.h"

namespace epochal::journal {
namespace {

// Small enough to stay in a core's cache from the read to the last use.
constexpr size_t kChunkBytes = size_t{256} << 10;

}  // namespace

std::unique_ptr<Cursor> Listing::Read(const Range& range) const {
  return std::make_unique<Reader>(*this, range);
}

Reader::Reader(const Listing& listing, const Range& range) : listing_(listing), range_(range) {
  range_.acknowledged = std::max(range.acknowledged, listing.mark.acknowledged.index);
}

absl::StatusOr<bool> Reader::Read(Chunk& chunk) {
  if (file_ == nullptr) RETURN_IF_ERROR(Open());
  while (!done_) {
    const uint64_t offset = end_.offset;
    RETURN_IF_ERROR(ReadFrames(chunk));
    if (end_.offset == offset) RETURN_IF_ERROR(LeaveLog(chunk.buffer));
    std::erase_if(chunk.records, [this](const Record& r) { return r.index <= range_.after; });
    if (!chunk.records.empty()) return true;
  }
  return false;
}

absl::Status Reader::Open() {
  const auto& logs = listing_.logs;
  const uint64_t wanted = range_.after + 1;
  size_t at = 0;
  while (at + 1 < logs.size() && logs[at + 1].first_index <= wanted) ++at;
  if (logs.empty() || logs[at].first_index > wanted ||
      (range_.after_checksum && logs[at].first_index != wanted)) {
    return Missing(wanted);
  }
  RETURN_IF_ERROR(OpenLog(at));
  if (range_.resume && PlaceOf(*range_.resume).log == end_.log) end_ = PlaceOf(*range_.resume);
  return absl::OkStatus();
}

absl::Status Reader::OpenLog(size_t at) {
  const Listing::Log& log = listing_.logs[at];
  const std::string path = LogPath(listing_.directory, log.first_index);
  const std::optional<uint64_t> follows =
      file_ == nullptr ? range_.after_checksum : end_.position.checksum;
  if (!log.pinned.is_open()) {
    ASSIGN_OR_RETURN(unpinned_, File::Open(listing_.disk, path, File::Mode::kRead));
  }
  file_ = log.pinned.is_open() ? &log.pinned : &unpinned_;
  at_ = at;

  ASSIGN_OR_RETURN(const LogHeader header, ReadLogHeader(*file_));
  if (header.identity != listing_.mark.identity) {
    return Damaged(path, 0, "it and the mark belong to different stores");
  }
  if (header.start.index + 1 != log.first_index) {
    return Damaged(
        path, 0, fmt::format("it was renamed, for it starts at index {}", header.start.index + 1));
  }
  if (follows && header.start.checksum != *follows) {
    return Damaged(path, 0, "it continues another history, such as that of a copy of this store");
  }
  end_ = {.position = header.start, .log = log.first_index, .offset = kBlockBytes};
  if (InLastLog()) {
    auto uncached = File::Open(listing_.disk, path, File::Mode::kReadUncached);
    // If the log file was trimmed meanwhile, all its frames were synced, so cached reads are safe.
    if (!absl::IsNotFound(uncached.status())) {
      ASSIGN_OR_RETURN(uncached_, std::move(uncached));
    }
  }
  return absl::OkStatus();
}

// Reads on from where the buffer ends, until it holds `size` bytes or the file ends.
absl::Status Reader::Fill(Buffer& buffer, size_t size) {
  const size_t held = buffer.size();
  if (held >= size || held % kBlockBytes != 0) return absl::OkStatus();
  // A sync that failed can leave frames in the cache that will never reach the disk.
  const File& file = BeyondMark(end_.position) && uncached_.is_open() ? uncached_ : *file_;
  buffer.Resize(size);
  ASSIGN_OR_RETURN(const size_t read,
                   file.Read(end_.offset + held, {buffer.data() + held, size - held}));
  buffer.Resize(held + read);
  return absl::OkStatus();
}

// Reads the frames that start within the next kChunkBytes, up to the first that is not good.
absl::Status Reader::ReadFrames(Chunk& chunk) {
  Buffer& buffer = chunk.buffer;
  chunk.records.clear();
  chunk.source = file_->path();
  chunk.damaged = [start = end_.offset](const Chunk& read, const Record& record,
                                        std::string_view what) {
    return Damaged(read.source, start + (record.bytes.data() - read.buffer.data()), what);
  };
  buffer.Resize(0);
  RETURN_IF_ERROR(Fill(buffer, kChunkBytes));

  // Headers first: reading the rest of the last frame may move the buffer.
  const bool beyond_mark = BeyondMark(end_.position);
  std::vector<FrameHeader> headers;
  Position position = end_.position;
  size_t size = 0;
  while (size < buffer.size() && BeyondMark(position) == beyond_mark) {
    const auto header = ParseFrameHeader(buffer.view().substr(size), PlaceAt(end_.offset + size));
    if (!header) break;
    absl::Status follows = CheckSuccession(*header, end_.offset + size, position);
    if (!follows.ok() && headers.empty()) return follows;
    if (!follows.ok()) break;
    headers.push_back(*header);
    position = header->end();
    size += header->bytes;
  }
  RETURN_IF_ERROR(Fill(buffer, size));

  size = 0;
  for (const FrameHeader& header : headers) {
    if (!ParseFrameBody(header, buffer.view().substr(size, header.bytes), chunk.records)) break;
    size += header.bytes;
    end_.position = header.end();
    read_again_ = false;
  }
  end_.offset += size;
  disk_bytes_ += size;
  // Frames past the mark may not be synced yet, and a record once returned must never be lost.
  return beyond_mark && size > 0 ? file_->Sync() : absl::OkStatus();
}

// A header that verifies was written whole, so nothing that is wrong with it is a torn write.
absl::Status Reader::CheckSuccession(const FrameHeader& header, uint64_t offset,
                                     Position previous) const {
  if (!header.has_known_version()) {
    return TooNew(file_->path(), fmt::format("the frame at offset {} has format version {}", offset,
                                             header.version));
  }
  const Position marked = listing_.mark.acknowledged;
  const bool ends_at_mark = header.end().index == marked.index;
  if (header.previous != previous || (ends_at_mark && header.end() != marked)) {
    return Damaged(file_->path(), offset,
                   "the frame belongs to another history, such as that of a copy of this store, "
                   "and so may those before it");
  }
  return absl::OkStatus();
}

absl::StatusOr<Reader::Remainder> Reader::ScanRemainder(Buffer& buffer) {
  Remainder remainder;
  ASSIGN_OR_RETURN(const uint64_t file_size, file_->Size());
  static const std::array<char, kBlockBytes> kZeros{};
  buffer.Resize(kChunkBytes);
  for (uint64_t start = end_.offset; start < file_size; start += kChunkBytes) {
    const File& file = uncached_.is_open() ? uncached_ : *file_;
    ASSIGN_OR_RETURN(const size_t read, file.Read(start, {buffer.data(), kChunkBytes}));
    for (size_t at = 0; at < read; at += kBlockBytes) {
      const std::string_view block(buffer.data() + at, std::min(kBlockBytes, read - at));
      if (block == std::string_view(kZeros.data(), block.size())) continue;
      remainder.written_bytes = start + at + block.find_last_not_of('\0') + 1 - end_.offset;
      const auto header = ParseFrameHeader(block, PlaceAt(start + at));
      if (header && start + at > end_.offset) remainder.last_index = header->end().index;
    }
  }
  return remainder;
}

Findings Reader::FindingsAt(const Remainder& remainder) const {
  const uint64_t next = end_.position.index + 1;
  NextLog next_log = NextLog::kNone;
  if (!InLastLog()) {
    const uint64_t first = listing_.logs[at_ + 1].first_index;
    next_log = first == next  ? NextLog::kAdjoins
               : first > next ? NextLog::kLeavesGap
                              : NextLog::kOverlaps;
  }
  return {.next_log = next_log,
          .acknowledged = next <= range_.acknowledged,
          .later_log_marked = end_.log < listing_.mark.active_log,
          .later_frame = remainder.last_index != 0,
          .second_look = read_again_};
}

// Called when no good frame is next in the file.
absl::Status Reader::LeaveLog(Buffer& buffer) {
  // A polling reader skips the scan. Any damage here is found once the mark has moved past it.
  if (range_.resume && BeyondMark(end_.position)) {
    done_ = true;
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const Remainder remainder, ScanRemainder(buffer));
  switch (VerdictOn(FindingsAt(remainder))) {
    case Verdict::kGoOn:
      if (remainder.written_bytes > 0) {
        flaws_.push_back(Damaged(file_->path(), end_.offset, "stray bytes follow the last frame"));
      }
      return OpenLog(at_ + 1);
    case Verdict::kLostFrames:
      return LostFrames(remainder);
    case Verdict::kLostLog:
      return Missing(listing_.mark.active_log);
    case Verdict::kOverlap:
      return Damaged(LogPath(listing_.directory, listing_.logs[at_ + 1].first_index), 0,
                     fmt::format("it overlaps {}, which reaches index {}", file_->path(),
                                 end_.position.index));
    case Verdict::kLookAgain:
      read_again_ = true;
      break;
    case Verdict::kEnd:
      torn_bytes_ = remainder.written_bytes;
      done_ = true;
      break;
  }
  return absl::OkStatus();
}

absl::Status Reader::Missing(uint64_t first_index) const {
  return Damaged(
      LogPath(listing_.directory, first_index), 0,
      fmt::format("the file is missing, and with it the journal from index {}", first_index));
}

absl::Status Reader::LostFrames(const Remainder& remainder) {
  const uint64_t next = end_.position.index + 1;
  lost_up_to_ = std::max(
      {next, remainder.last_index, range_.acknowledged, listing_.logs.back().first_index - 1});
  std::string what = fmt::format("the frame with index {} does not verify", next);
  if (remainder.written_bytes == 0) {
    what = fmt::format("index {} is missing (the file was cut or zeroed here", next);
    if (next != end_.log) what += ", or " + LogPath(listing_.directory, next) + " is lost";
    what += ')';
  }
  return Damaged(file_->path(), end_.offset,
                 fmt::format("{}; the journal had reached index {}", what, lost_up_to_));
}

FramePlace Reader::PlaceAt(uint64_t offset) const {
  return {listing_.mark.identity.id, end_.log, offset};
}

}  // namespace epochal::journal
