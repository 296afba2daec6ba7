// Reads a journal, and decides whether the place where its frames stop is its end or damage.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "journal/format.h"
#include "journal/listing.h"

namespace epochal::journal {

// The records of some consecutive frames, and the memory that they point into.
struct Chunk {
  std::vector<Record> records;
  Buffer buffer;
  std::string path;     // Of their segment,
  uint64_t offset = 0;  // and where in it the buffer starts.

  uint64_t OffsetOf(const Record& record) const {
    return offset + (record.bytes.data() - buffer.data());
  }
};

// Where a journal ends.
struct End {
  Position position;
  uint64_t segment = 0;
  uint64_t offset = 0;      // Of the next frame.
  uint64_t torn_bytes = 0;  // What a write that was never acknowledged left there.
};

// Changes nothing, and works beside a writer. Every record that it returns is durable.
class Reader {
 public:
  struct Range {
    uint64_t after = 0;  // Read the records after this index.
    // If set, a segment must start there and follow the frame with this checksum.
    std::optional<uint64_t> after_checksum{};
    uint64_t acknowledged = 0;  // Known from elsewhere to have been reached.
    // Where an earlier reader ended, for one who polls: then little else than the new frames is
    // read.
    std::optional<End> resume{};
  };

  // `listing` must outlive the reader.
  Reader(const Listing& listing, Range range);

  // Checks that the journal has the range's start. Read does this if the caller has not.
  absl::Status Open();

  // Refills `chunk`, or returns false at the end. All records before a damaged place are returned
  // before the error.
  absl::StatusOr<bool> Read(Chunk& chunk);

  // Once Read has returned false.
  const End& end() const { return end_; }

  // After an error for lost frames: the highest index that the journal is known to have had.
  uint64_t lost_up_to() const { return lost_up_to_; }

  // Damage that hid no record.
  const std::vector<absl::Status>& flaws() const { return flaws_; }

 private:
  // What follows the last good frame of a segment.
  struct Remainder {
    uint64_t written_bytes = 0;  // Up to the last byte that is not zero.
    uint64_t last_index = 0;     // Of the last frame header that verifies after the first block.
  };

  absl::Status OpenSegment(size_t at);
  absl::Status ReadFrames(Chunk& chunk);
  absl::Status Fill(Buffer& buffer, size_t size);
  absl::Status CheckSuccession(const FrameHeader& header, uint64_t offset, Position previous) const;
  absl::StatusOr<Remainder> ScanRemainder(Buffer& buffer);
  absl::Status LeaveSegment(Buffer& buffer);
  absl::Status Missing(uint64_t first_index) const;
  absl::Status LostFrames(const Remainder& remainder);

  FramePlace PlaceAt(uint64_t offset) const;
  bool InLastSegment() const { return at_ + 1 == listing_.segments.size(); }
  bool BeyondMark(Position position) const {
    return InLastSegment() && position.index >= range_.acknowledged;
  }

  const Listing& listing_;
  Range range_;
  size_t at_ = 0;  // The segment being read.
  const File* file_ = nullptr;
  File unpinned_;
  File uncached_;
  End end_;  // So far.
  uint64_t lost_up_to_ = 0;
  bool read_again_ = false;
  bool done_ = false;
  std::vector<absl::Status> flaws_;
};

}  // namespace epochal::journal
