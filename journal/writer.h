// Appends to a journal.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "journal/group_commit.h"
#include "journal/listing.h"
#include "journal/reader.h"

namespace epochal::journal {

// The caller holds the store's lock (File::Lock). It calls Reserve, Append, Rotate and Close from
// one thread at a time, and the rest from any.
//
// A failure to write a frame stops the writer for good. After any other it carries on.
class Writer {
 public:
  struct Settings {
    uint64_t segment_bytes = 0;  // A new segment starts when one would grow past this.
    std::chrono::microseconds max_linger{1000};  // See GroupCommit.
  };

  // Lays out an empty journal that starts after `start`. The store's directory must exist.
  static absl::Status Create(FileSystem& fs, const std::string& directory, Identity identity,
                             Position start);

  // Continues a journal that a Reader has read to its `end`. A torn write there is saved aside.
  static absl::StatusOr<std::unique_ptr<Writer>> Open(const Listing& listing, const End& end,
                                                      Settings settings);

  // Where Open saves a torn write.
  static std::string TornPath(const std::string& directory, const End& end);

  // Makes room on the disk for one record, so that a full disk refuses it before it is applied.
  absl::Status Reserve(size_t record_bytes);

  // Queues the record that room was just made for, and returns its index.
  uint64_t Append(std::string_view record) { return group_.Append(record); }

  // See GroupCommit.
  absl::Status WaitDurable(uint64_t index) { return group_.WaitDurable(index); }
  absl::Status Drain(uint64_t index) { return group_.Drain(index); }

  // Makes every record durable and starts a segment after the last, which it returns.
  absl::StatusOr<Position> Rotate();

  // Brings the mark up to date.
  absl::Status RecordProgress();

  // Deletes the segments before the one that starts at `first_index`.
  absl::Status Trim(uint64_t first_index);

  // Where the last Trim left the journal's start.
  uint64_t oldest_segment();

  absl::Status Close();

 private:
  Writer(const Listing& listing, const End& end, Settings settings);

  absl::Status WriteFrame(FrameBuilder& frame);
  absl::Status Grow(uint64_t size);
  absl::Status UpdateMark(const std::function<void(Mark&)>& change);
  End tail();

  FileSystem& fs_;
  const std::string directory_;
  const Identity identity_;
  const uint64_t segment_bytes_;

  File segment_;  // Replaced only while no frame is in flight.
  uint64_t zeroed_bytes_;
  // The next segment may exist, so this one must take no more frames.
  bool rotating_ = false;

  std::mutex tail_mutex_;
  End tail_;  // After the last durable frame.

  std::mutex mark_mutex_;
  File mark_file_;
  Mark mark_;

  GroupCommit group_;
};

}  // namespace epochal::journal
