#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "replay/runs/format.h"
#include "replay/runs/run_file.h"

namespace epochal::replay {

// The directory of a piece: its sections, by the positions that they hold.
class PieceDirectory {
 public:
  static absl::StatusOr<PieceDirectory> Read(const RunFile& run, Extent extent);

  const std::vector<SectionRow>& rows() const { return rows_; }
  size_t memory_bytes() const {
    return rows_.size() * sizeof(SectionRow) + guide_.size() * sizeof(uint32_t);
  }

  // The first section that ends at or after the position, or else the number of sections.
  size_t SectionFor(uint64_t position) const {
    return SectionFor(position, GuessSection(position));
  }

  // The same in two steps, for a caller that prefetches in between. The guess is an existing
  // section, at or before the right one. Most often it is that one or the one before.
  size_t GuessSection(uint64_t position) const { return guide_[CellOf(position)]; }
  size_t SectionFor(uint64_t position, size_t guess) const {
    const auto ends_before = [position](const SectionRow& row) {
      return row.last_position < position;
    };
    guess += ends_before(rows_[guess]) ? 1 : 0;
    if (guess == rows_.size() || !ends_before(rows_[guess])) [[likely]]
      return guess;
    return std::partition_point(rows_.begin() + static_cast<ptrdiff_t>(guess), rows_.end(),
                                ends_before) -
           rows_.begin();
  }

 private:
  size_t CellOf(uint64_t position) const {
    const uint64_t first = rows_.front().last_position;
    return std::min<size_t>((std::max(position, first) - first) >> shift_, guide_.size() - 1);
  }

  std::vector<SectionRow> rows_;

  // Divides the positions after the first section into cells of 2^shift_, and has the first section
  // that each can be in. Most cells then leave nothing to search.
  std::vector<uint32_t> guide_;
  int shift_ = 0;
};

// Reads and checks a section's index, whose body it returns.
absl::StatusOr<const char*> ReadIndex(const RunFile& run, const SectionRow& row,
                                      std::string& buffer);
absl::StatusOr<const char*> CheckIndex(const RunFile& run, const SectionRow& row,
                                       std::string_view chunk);

}  // namespace epochal::replay
