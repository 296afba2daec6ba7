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
    if (position > rows_.back().last_position) return rows_.size();
    if (position <= rows_.front().last_position) return 0;
    const size_t cell = (position - rows_.front().last_position) >> shift_;
    const auto ends_before = [position](const SectionRow& row) {
      return row.last_position < position;
    };
    return std::partition_point(&rows_[guide_[cell]], &rows_[guide_[cell + 1]], ends_before) -
           rows_.data();
  }

 private:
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
