// Appends to a journal's files.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "base/mutex.h"
#include "journal/local/listing.h"
#include "journal/local/reader.h"

namespace epochal::journal {

// The caller holds the store's lock (DirectoryLock).
class Writer : public Appender {
 public:
  // Lays out an empty journal that starts after `start`. The store's directory must exist.
  static absl::Status Create(const Disk& disk, const std::string& directory, Identity identity,
                             Position start);

  // Continues a journal that a Reader has read to its `end`. A torn write there is saved aside,
  // unless the disk is too full for that.
  static absl::StatusOr<std::unique_ptr<Writer>> Open(const Listing& listing, const End& end,
                                                      Settings settings, StopSignal& stop);

  // Where Open saves a torn write.
  static std::string TornPath(const std::string& directory, const End& end);

  // Makes the room on the disk.
  absl::Status Reserve(uint64_t space, Room& room) override;
  absl::StatusOr<Position> Rotate() override;  // Starts a log file.
  absl::Status RecordProgress() override;      // Brings the mark up to date.
  uint64_t disk_bytes() const override { return disk_bytes_; }
  absl::Status Trim(uint64_t first_index) override;
  absl::Status Close() override;

 private:
  Writer(const Listing& listing, const LogPlace& end, Settings settings, StopSignal& stop);

  absl::Status WriteFrame(FrameBuilder& frame, uint64_t last_index) override;
  absl::Status StartLog();
  absl::Status Grow(uint64_t size);
  absl::Status UpdateMark(const std::function<void(Mark&)>& change);
  absl::Status CheckFilesInPlace();
  LogPlace tail();

  const Disk disk_;
  const std::string directory_;
  const Identity identity_;
  const uint64_t log_bytes_;

  // Changed by Reserve and Rotate, whose callers take turns, and Rotate's with no frame in flight.
  // While `rotating_`, Reserve leaves them alone, and the next frame's writer may finish the job.
  File log_;
  uint64_t zeroed_bytes_;
  // The next log file may exist, so this one must take no more frames.
  std::atomic<bool> rotating_ = false;

  File mark_file_;  // Written under mark_mutex_.
  FileId mark_id_;
  Mutex mark_mutex_;  // Held while the mark is written and synced.
  Mark mark_ ABSL_GUARDED_BY(mark_mutex_);

  Mutex tail_mutex_ ABSL_ACQUIRED_AFTER(mark_mutex_);  // Never held during I/O.
  LogPlace tail_ ABSL_GUARDED_BY(tail_mutex_);         // After the last durable frame.
  FileId log_id_ ABSL_GUARDED_BY(tail_mutex_);
  std::atomic<uint64_t> disk_bytes_ = 0;
};

}  // namespace epochal::journal
