// Durable, ordered, opaque records. They are kept in local files (listing.h) or in etcd (etcd/).
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "journal/format.h"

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

// Where a journal ends. All but the position is for files.
struct End {
  Position position;
  uint64_t segment = 0;
  uint64_t offset = 0;      // Of the next frame.
  uint64_t torn_bytes = 0;  // What a write that was never acknowledged left there.
};

struct Range {
  uint64_t after = 0;  // Read the records after this index.
  // If set, that is where a Rotate left the journal, after the frame with this checksum.
  std::optional<uint64_t> after_checksum{};
  uint64_t acknowledged = 0;  // Known from elsewhere to have been reached.
  // Where an earlier cursor ended, for one who polls: then little else than the new frames is read.
  std::optional<End> resume{};
};

// Changes nothing, and works beside a writer. Every record that it returns is durable.
class Cursor {
 public:
  virtual ~Cursor() = default;

  // Checks that the journal has the range's start. Read does this if the caller has not.
  virtual absl::Status Open() = 0;

  // Refills `chunk`, or returns false at the end. All records before a damaged place are returned
  // before the error.
  virtual absl::StatusOr<bool> Read(Chunk& chunk) = 0;

  // After the last chunk.
  const End& end() const { return end_; }

  // After an error for lost frames: the highest index that the journal is known to have had.
  uint64_t lost_up_to() const { return lost_up_to_; }

  // The room in files that the frames so far take, with their padding.
  uint64_t file_bytes() const { return file_bytes_; }

  // Damage that hid no record.
  const std::vector<absl::Status>& flaws() const { return flaws_; }

 protected:
  End end_;
  uint64_t lost_up_to_ = 0;
  uint64_t file_bytes_ = 0;
  std::vector<absl::Status> flaws_;
};

// Reserve, Append, Rotate and Close are called from one thread at a time, and the rest from any. A
// failure to write a frame stops it for good, and so does the loss of its files or of its right to
// write: it then fails with Reason::kStopped. After any other failure it carries on.
class Appender {
 public:
  struct Settings {
    uint64_t segment_bytes = 0;                  // A new file starts when one would grow past this.
    std::chrono::microseconds max_linger{1000};  // See GroupCommit.
  };

  virtual ~Appender() = default;

  // Refuses records that the journal is known to have no room for, before they are applied. Each
  // takes FrameBuilder::SpaceFor its size, and `space` is the sum.
  virtual absl::Status Reserve(uint64_t space) = 0;

  // Queues a record that room was just made for, and returns its index.
  virtual uint64_t Append(std::string_view record) = 0;

  // See GroupCommit.
  virtual absl::Status WaitDurable(uint64_t index) = 0;
  virtual absl::Status Drain(uint64_t index) = 0;

  // Makes every record durable, and returns the place after the last. An image may stand there.
  virtual absl::StatusOr<Position> Rotate() = 0;

  // To be called about once a second. It is also when the journal notices that it has been lost.
  virtual absl::Status RecordProgress() = 0;

  // Why it cannot be relied on just now, as far as it knows. Does no I/O.
  virtual absl::Status Health() = 0;

  // The room in files that its frames have taken since it was opened, with their padding.
  virtual uint64_t file_bytes() const { return 0; }

  // No more records will come. Lets another writer take over, where there can be one.
  virtual void Resign() {}

  // Deletes the records before this one, which follows a Rotate.
  virtual absl::Status Trim(uint64_t first_index) = 0;

  virtual absl::Status Close() = 0;
};

// A journal at one moment. It stays readable while a writer appends and trims.
class Journal {
 public:
  virtual ~Journal() = default;

  virtual Identity identity() const = 0;
  virtual uint64_t earliest_index() const = 0;  // The one before its first record.
  virtual uint64_t acknowledged() const = 0;    // It reaches at least so far.
  virtual absl::Status flaw() const = 0;        // Damage that it worked round.

  // The journal must outlive the cursor.
  virtual std::unique_ptr<Cursor> Read(const Range& range) const = 0;

  // For the one writer, who has read it to its `end`.
  virtual absl::StatusOr<std::unique_ptr<Appender>> Continue(const End& end,
                                                             Appender::Settings settings) const = 0;
};

}  // namespace epochal::journal
