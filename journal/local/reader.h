// Reads a journal's files, and decides whether the place where its frames stop is its end or
// damage.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "journal/format.h"
#include "journal/local/listing.h"

namespace epochal::journal {

class Reader : public Cursor {
 public:
  // `listing` must outlive the reader.
  Reader(const Listing& listing, Range range);

  absl::Status Open() override;
  absl::StatusOr<bool> Read(Chunk& chunk) override;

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
  bool read_again_ = false;
  bool done_ = false;
};

}  // namespace epochal::journal
