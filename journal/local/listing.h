// Which files a journal has.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "journal/io/file.h"
#include "journal/journal.h"
#include "journal/local/mark.h"

namespace epochal::journal {

// Files are named by an index in 20 digits, so that names sort in index order.
std::string IndexedName(uint64_t index, std::string_view suffix);

// The indexes that such files in `folder` have, ascending. A missing folder has none.
absl::StatusOr<std::vector<uint64_t>> ListIndexed(const Disk& disk, const std::string& folder,
                                                  std::string_view suffix);

// `directory` is the store's throughout. A segment is named by its first index.
std::string SegmentFolder(const std::string& directory);
std::string SegmentPath(const std::string& directory, uint64_t first_index);
absl::StatusOr<std::vector<uint64_t>> ListSegments(const Disk& disk, const std::string& directory);

// Where a segment is prepared before it gets its name.
std::string SegmentScratchPath(const std::string& directory);

struct Listing : Journal {
  struct Segment {
    uint64_t first_index = 0;
    File pinned;  // Open already, unless the journal has very many segments.
  };

  Identity identity() const override { return mark.identity; }
  uint64_t earliest_index() const override { return mark.oldest_segment - 1; }
  uint64_t acknowledged() const override { return mark.acknowledged.index; }
  absl::Status flaw() const override { return mark_flaw; }
  std::unique_ptr<Cursor> Read(const Range& range) const override;
  absl::StatusOr<std::unique_ptr<Appender>> Continue(const End& end,
                                                     Appender::Settings settings) const override;

  Disk disk;
  std::string directory;
  Mark mark;
  absl::Status mark_flaw;
  std::vector<Segment> segments;  // Ascending, without the trimmed ones.
};

// Fails with kNotFound if there is no mark.
absl::StatusOr<Listing> List(const Disk& disk, const std::string& directory);

}  // namespace epochal::journal
