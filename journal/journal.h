// Durable, ordered, opaque records. They are kept in files (local/) or in etcd (etcd/).
#pragma once

#include <any>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "journal/group_commit.h"
#include "journal/stop_signal.h"

namespace epochal::journal {

// The records of some consecutive frames, and the memory that they point into.
struct Chunk {
  std::vector<Record> records;
  Buffer buffer;
  std::string source;  // Where the records were read from, for error messages.

  // Makes the error for a damaged record. The message says exactly where the record is stored.
  std::function<absl::Status(const Chunk&, const Record&, std::string_view what)> damaged;
};

// Where a cursor ended.
struct End {
  Position position;
  uint64_t torn_bytes = 0;  // The size of a torn write after `position`.
  std::any bookmark{};      // Lets the same journal find the place again. Opaque to all others.
};

struct Range {
  uint64_t after = 0;  // Read the records after this index.
  // If set, `after` is where a Rotate left the journal, and the frame before has this checksum.
  std::optional<uint64_t> after_checksum{};
  // An index that the journal is known, from elsewhere, to have reached.
  uint64_t acknowledged = 0;
  // Where an earlier cursor ended. A reader that polls then reads little but the new frames.
  std::optional<End> resume{};
};

// Reads a journal without changing it, even beside a writer. Returns only durable records.
class Cursor {
 public:
  virtual ~Cursor() = default;

  // Checks that the journal has the range's start. Read does this if the caller has not.
  virtual absl::Status Open() = 0;

  // Refills `chunk`, or returns false at the end. All records before a damaged place are returned
  // before the error.
  virtual absl::StatusOr<bool> Read(Chunk& chunk) = 0;

  // The place after the last chunk that was read.
  virtual End end() const = 0;

  // After an error for lost frames: the highest index that the journal is known to have had.
  uint64_t lost_up_to() const { return lost_up_to_; }

  // The room on the local disk that the frames so far take, with their padding.
  uint64_t disk_bytes() const { return disk_bytes_; }

  // The damage found so far that cost no record.
  const std::vector<absl::Status>& flaws() const { return flaws_; }

 protected:
  uint64_t lost_up_to_ = 0;
  uint64_t disk_bytes_ = 0;
  std::vector<absl::Status> flaws_;
};

// Calls of Reserve, Rotate and Close take turns, and so do those of Append. Any thread may make the
// rest at any time.
//
// An appender raises its StopSignal when it fails to write a frame, or loses its files or its right
// to write. After any other failure it carries on.
class Appender {
 public:
  struct Settings {
    uint64_t log_bytes = 0;  // A new log file starts when the current one would grow past this.
    std::chrono::microseconds max_linger{};  // See GroupCommit.
  };

  Appender(uint64_t last_index, Settings settings, StopSignal& stop)
      : stop_(stop),
        group_(last_index, std::bind_front(&Appender::WriteFrame, this), settings.max_linger,
               stop) {}
  virtual ~Appender() = default;

  // Enlarges `room` towards `space`, which is a Run::SpaceFor, unless the journal is known to have
  // no such space. So records can be refused before they are applied. A large space may take
  // several calls, so that others can have their turns in between.
  virtual absl::Status Reserve(uint64_t space, Room& room) {
    group_.Promise(space, room);
    return absl::OkStatus();
  }

  // See GroupCommit. Drain also fails while the writer's lease may have run out, since a reader
  // could then be stale.
  void Append(uint64_t first_index, Run& run, Room& room) { group_.Append(first_index, run, room); }
  absl::Status WaitDurable(uint64_t index) { return group_.WaitDurable(index); }
  absl::Status Drain(uint64_t index) {
    const absl::Status drained = group_.Drain(index);
    return drained.ok() ? CheckLease() : drained;
  }
  uint64_t durable_index() const { return group_.durable_index(); }
  uint64_t backlog() const { return group_.backlog(); }
  Latency frame_latency() const { return group_.frame_latency(); }

  // Makes every record so far durable, and returns the place after the last one that is. An image
  // may be taken there.
  virtual absl::StatusOr<Position> Rotate() = 0;

  // To be called about once a second. It writes the mark or renews the lease, and notices if the
  // journal has been lost. Once the store has stopped, it lets another writer take over.
  virtual absl::Status RecordProgress() = 0;

  // Fails while another writer may have taken over. Does no I/O.
  virtual absl::Status CheckLease() const { return absl::OkStatus(); }

  // The local disk space that frames have taken since the appender was opened, with their padding.
  virtual uint64_t disk_bytes() const { return 0; }

  // Deletes the records before `first_index`, which must be the first index after a Rotate.
  virtual absl::Status Trim(uint64_t first_index) = 0;

  virtual absl::Status Close() = 0;

 protected:
  virtual absl::Status WriteFrame(FrameBuilder& frame,
                                  uint64_t last_index) = 0;  // See GroupCommit.

  StopSignal& stop_;
  GroupCommit group_;
};

// Where on etcd a journal is, and who holds the lease to write it.
struct OnEtcd {
  std::string prefix;
  std::optional<std::string> writer;
};

// A journal at one moment. It stays readable while a writer appends and trims.
class Journal {
 public:
  virtual ~Journal() = default;

  virtual Identity identity() const = 0;
  virtual uint64_t earliest_index() const = 0;  // The index before its first record.
  virtual uint64_t acknowledged() const = 0;    // An index that it is known to have reached.
  virtual absl::Status flaw() const = 0;        // Any damage that opening it worked around.
  virtual std::optional<OnEtcd> on_etcd() const { return std::nullopt; }

  // The journal must outlive the cursor.
  virtual std::unique_ptr<Cursor> Read(const Range& range) const = 0;

  // Only for the writer, after it has read the journal to `end`. `stop` must outlive the appender.
  virtual absl::StatusOr<std::unique_ptr<Appender>> Continue(const End& end,
                                                             Appender::Settings settings,
                                                             StopSignal& stop) const = 0;
};

}  // namespace epochal::journal
