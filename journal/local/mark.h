// The durable mark: how far the journal is known to reach. Without it, a journal that lost its end
// would look like one that never had it.
#pragma once

#include <string>

#include <absl/status/statusor.h>

#include "journal/format.h"
#include "journal/io/file.h"

namespace epochal::journal {

// The file has two slots, in separate blocks, which are written in turn.
struct Mark {
  static constexpr Magic kMagic = {'E', 'P', 'O', 'C', 'H', 'M', 'R', 'K'};

  Identity identity;
  uint64_t sequence = 0;    // Counts the writes. Its lowest bit is the slot.
  uint64_t oldest_log = 0;  // Older log files count as trimmed, even if they still exist.
  uint64_t active_log = 0;  // Recorded before the log file's first frame.
  Position acknowledged;    // The journal reaches at least this far.
};

std::string MarkPath(const std::string& directory);

struct MarkReading {
  Mark mark;
  absl::Status flaw;  // Damage to the slot that was not needed.
};

// Returns the newer of the slots that verify. Safe to call while a writer updates the mark.
absl::StatusOr<MarkReading> ReadMark(const Disk& disk, const std::string& directory);

// Creates the mark file, whose existence is what makes the directory a store.
absl::Status CreateMark(const Disk& disk, const std::string& directory, Mark mark);

// Durably writes `mark`, whose sequence is one more than that of the last write that succeeded.
absl::Status WriteMark(const File& file, const Mark& mark);

}  // namespace epochal::journal
