#pragma once

#include <cstdint>
#include <list>
#include <span>
#include <string_view>

#include "journal/format.h"

namespace epochal::journal {

// Records that are to take consecutive indexes. It points into them.
class Run {
 public:
  // The most that a run adds to the journal, if its entries' FrameBuilder::SizeOf add up to this.
  static constexpr uint64_t SpaceFor(uint64_t entry_bytes) {
    const uint64_t more_frames = entry_bytes / kFullFrameBytes;
    return RoundUp(sizeof(FrameHeader) + entry_bytes, kBlockBytes) + more_frames * 2 * kBlockBytes;
  }

  // A large run is copied into frames of its own now, so that no lock is held for that.
  explicit Run(std::span<const std::string_view> records);
  Run(Head& head, const std::string_view& record)
      : records_(&record, 1),
        head_(&head),
        entry_bytes_(FrameBuilder::SizeOf(head.bytes.size()) +
                     FrameBuilder::SizeOf(record.size())) {}

  size_t size() const { return records_.size(); }
  uint64_t space() const { return SpaceFor(entry_bytes_); }

 private:
  friend class GroupCommit;

  std::span<const std::string_view> records_;
  Head* head_ = nullptr;
  uint64_t entry_bytes_ = 0;
  std::list<FrameBuilder> frames_;  // Empty unless it is large.
};

}  // namespace epochal::journal
