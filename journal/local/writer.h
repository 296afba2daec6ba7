// Appends to a journal's files.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "journal/group_commit.h"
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
                                                      Settings settings);

  // Where Open saves a torn write.
  static std::string TornPath(const std::string& directory, const End& end);

  // Makes the room on the disk.
  absl::Status Reserve(uint64_t space) override;
  uint64_t Append(std::string_view record) override { return group_.Append(record); }
  absl::Status WaitDurable(uint64_t index) override { return group_.WaitDurable(index); }
  absl::Status Drain(uint64_t index) override { return group_.Drain(index); }
  absl::StatusOr<Position> Rotate() override;  // Starts a segment.
  absl::Status RecordProgress() override;      // Brings the mark up to date.
  absl::Status Health() override { return group_.Backlog().status(); }
  uint64_t file_bytes() const override { return file_bytes_; }
  absl::Status Trim(uint64_t first_index) override;
  absl::Status Close() override;

 private:
  Writer(const Listing& listing, const End& end, Settings settings);

  absl::Status WriteFrame(FrameBuilder& frame);
  absl::Status Grow(uint64_t size);
  absl::Status UpdateMark(const std::function<void(Mark&)>& change);
  absl::Status CheckFilesInPlace();
  End tail();

  const Disk disk_;
  const std::string directory_;
  const Identity identity_;
  const uint64_t segment_bytes_;

  File segment_;  // Replaced only while no frame is in flight.
  uint64_t zeroed_bytes_;
  // The next segment may exist, so this one must take no more frames.
  bool rotating_ = false;

  std::mutex tail_mutex_;
  End tail_;  // After the last durable frame.
  FileId segment_id_;
  std::atomic<uint64_t> file_bytes_ = 0;

  std::mutex mark_mutex_;
  File mark_file_;
  FileId mark_id_;
  Mark mark_;

  GroupCommit group_;
};

}  // namespace epochal::journal
