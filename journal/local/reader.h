// Reads a journal's files.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "journal/format.h"
#include "journal/local/listing.h"
#include "journal/local/verdicts.h"

namespace epochal::journal {

class Reader : public Cursor {
 public:
  // `listing` must outlive the reader.
  Reader(const Listing& listing, const Range& range);

  absl::Status Open() override;
  absl::StatusOr<bool> Read(Chunk& chunk) override;
  End end() const override { return {end_.position, torn_bytes_, end_}; }

 private:
  // What follows the last good frame of a log file.
  struct Remainder {
    uint64_t written_bytes = 0;  // Up to the last byte that is not zero.
    uint64_t last_index = 0;     // Of the last frame header that verifies after the first block.
  };

  absl::Status OpenLog(size_t at);
  absl::Status ReadFrames(Chunk& chunk);
  absl::Status Fill(Buffer& buffer, size_t size);
  absl::Status CheckSuccession(const FrameHeader& header, uint64_t offset, Position previous) const;
  absl::StatusOr<Remainder> ScanRemainder(Buffer& buffer);
  Findings FindingsAt(const Remainder& remainder) const;
  absl::Status LeaveLog(Buffer& buffer);
  absl::Status Missing(uint64_t first_index) const;
  absl::Status LostFrames(const Remainder& remainder);

  FramePlace PlaceAt(uint64_t offset) const;
  bool InLastLog() const { return at_ + 1 == listing_.logs.size(); }
  bool BeyondMark(Position position) const {
    return InLastLog() && position.index >= range_.acknowledged;
  }

  const Listing& listing_;
  Range range_;
  LogPlace end_;
  uint64_t torn_bytes_ = 0;
  size_t at_ = 0;  // The log file being read.
  const File* file_ = nullptr;
  File unpinned_;
  File uncached_;
  bool read_again_ = false;
  bool done_ = false;
};

}  // namespace epochal::journal
