#include "replay/runs/directory.h"

#include <bit>

#include "base/errors.h"

namespace epochal::replay {

absl::StatusOr<PieceDirectory> PieceDirectory::Read(const RunFile& run, Extent extent) {
  std::string buffer;
  ASSIGN_OR_RETURN(const std::string_view body, run.ReadChunk(extent, buffer));
  const auto malformed = [&] {
    return run.Damaged(extent.offset, "a piece's directory is malformed");
  };
  if (body.empty() || body.size() % sizeof(SectionRow) != 0) return malformed();
  PieceDirectory directory;
  std::vector<SectionRow>& rows = directory.rows_;
  rows.resize(body.size() / sizeof(SectionRow));
  body.copy(reinterpret_cast<char*>(rows.data()), body.size());
  for (size_t at = 0; at < rows.size(); ++at) {
    const SectionRow& row = rows[at];
    const bool ascends = at == 0 || (rows[at - 1].last_position < row.last_position &&
                                     rows[at - 1].index_offset < row.index_offset);
    if (!ascends || row.blocks == 0 || row.filter_lines == 0 || row.index_offset >= extent.offset) {
      return malformed();
    }
  }

  const uint64_t first = rows.front().last_position;
  const uint64_t span = rows.back().last_position - first;
  directory.shift_ = std::max(0, static_cast<int>(std::bit_width(span)) -
                                     static_cast<int>(std::bit_width(rows.size())) - 1);
  uint32_t section = 0;
  for (uint64_t cell = 0; cell <= span >> directory.shift_; ++cell) {
    while (section + 1 < rows.size() &&
           rows[section].last_position < first + (cell << directory.shift_))
      ++section;
    directory.guide_.push_back(section);
  }
  return directory;
}

absl::StatusOr<const char*> ReadIndex(const RunFile& run, const SectionRow& row,
                                      std::string& buffer) {
  ASSIGN_OR_RETURN(const std::string_view chunk, run.Read(row.index(), buffer));
  return CheckIndex(run, row, chunk);
}

absl::StatusOr<const char*> CheckIndex(const RunFile& run, const SectionRow& row,
                                       std::string_view chunk) {
  ASSIGN_OR_RETURN(const std::string_view body, run.BodyOf(chunk, row.index_offset));
  if (body.size() == row.index_bytes() && SectionIndex(row, body.data()).IsWellFormed())
    return body.data();
  return run.Damaged(row.index_offset, "a section's index is malformed");
}

}  // namespace epochal::replay
