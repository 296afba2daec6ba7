#include "tools/cli/render/table.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace epochal::cli {
namespace {

constexpr size_t kRowsHeld = 1000;
constexpr size_t kGap = 2;

// One long name should push its own row out of line, and not all the others off the screen.
constexpr size_t kMaxWidth = 48;

size_t WidthOf(std::string_view text) {
  if (std::all_of(text.begin(), text.end(), [](char c) { return (c & 0x80) == 0; })) {
    return text.size();
  }
  // fmt knows which characters are wide. None is wider than its bytes, so it pads the difference.
  return 2 * text.size() - fmt::formatted_size("{:{}}", text, text.size());
}

}  // namespace

Table::Table(Output& out, const std::vector<std::string_view>& headings, size_t indent)
    : out_(out), indent_(indent) {
  for (const std::string_view heading : headings) {
    const bool right = heading.starts_with('>');
    columns_.push_back({.right = right});
    headings_.emplace_back(heading.substr(right ? 1 : 0));
  }
  if (std::all_of(headings_.begin(), headings_.end(), [](auto& h) { return h.empty(); })) {
    headings_.clear();
  }
}

void Table::Add(std::vector<std::string> cells, Style style) {
  for (size_t i = 0; i < cells.size(); ++i) columns_[i].used |= !cells[i].empty();
  if (!headings_.empty()) Hold(std::exchange(headings_, {}), Style::kBold);
  Hold(std::move(cells), style);
  if (rows_.size() < kRowsHeld) return;
  for (Column& column : columns_) column.used = true;
  PrintRows();
}

void Table::Hold(std::vector<std::string> cells, Style style) {
  for (size_t i = 0; i < cells.size(); ++i) {
    cells[i] = Printable(cells[i]);
    columns_[i].width = std::clamp(WidthOf(cells[i]), columns_[i].width, kMaxWidth);
  }
  rows_.push_back({std::move(cells), style});
}

void Table::PrintRows() {
  for (const Row& row : rows_) {
    std::string line;
    size_t spaces = indent_;  // Deferred, so that no line has trailing spaces.
    for (size_t i = 0; i < row.cells.size(); ++i) {
      if (!columns_[i].used) continue;
      const std::string& cell = row.cells[i];
      const size_t padding = columns_[i].width - std::min(columns_[i].width, WidthOf(cell));
      if (columns_[i].right) spaces += padding;
      if (!cell.empty()) line.append(std::exchange(spaces, 0), ' ').append(cell);
      spaces += (columns_[i].right ? 0 : padding) + kGap;
    }
    out_.Print("{}\n", Styled(line, row.style));
  }
  rows_.clear();
}

}  // namespace epochal::cli
