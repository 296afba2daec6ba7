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

// The indexes of the files in `folder` that IndexedName named, ascending. None if it is missing.
absl::StatusOr<std::vector<uint64_t>> ListIndexed(const Disk& disk, const std::string& folder,
                                                  std::string_view suffix);

// In this header, `directory` is the store's directory. A log file is named by its first index.
std::string LogFolder(const std::string& directory);
std::string LogPath(const std::string& directory, uint64_t first_index);
absl::StatusOr<std::vector<uint64_t>> ListLogs(const Disk& disk, const std::string& directory);

// Where a log file is prepared before it gets its name.
std::string LogScratchPath(const std::string& directory);

// A place between two frames of a log file.
struct LogPlace {
  Position position;
  uint64_t log = 0;     // The file's first index.
  uint64_t offset = 0;  // Of the next frame.
};

// `end` must come from a cursor of a local journal.
inline LogPlace PlaceOf(const End& end) { return std::any_cast<LogPlace>(end.bookmark); }

// A journal in files at one moment.
struct Listing : Journal {
  struct Log {
    uint64_t first_index = 0;
    File pinned;  // Open already, unless the journal has very many log files.
  };

  Identity identity() const override { return mark.identity; }
  uint64_t earliest_index() const override { return mark.oldest_log - 1; }
  uint64_t acknowledged() const override { return mark.acknowledged.index; }
  absl::Status flaw() const override { return mark_flaw; }
  std::unique_ptr<Cursor> Read(const Range& range) const override;
  absl::StatusOr<std::unique_ptr<Appender>> Continue(const End& end, Appender::Settings settings,
                                                     StopSignal& stop) const override;

  Disk disk;
  std::string directory;
  Mark mark;
  absl::Status mark_flaw;
  std::vector<Log> logs;  // Ascending, without the trimmed ones.
};

// Fails with kNotFound if there is no mark.
absl::StatusOr<Listing> List(const Disk& disk, const std::string& directory);

}  // namespace epochal::journal
