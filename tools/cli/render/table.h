#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/cli/render/terminal.h"
#include "tools/output.h"

namespace epochal::cli {

// Aligned columns for people. Rows are printed a thousand at a time, so a table of any length
// streams; its columns only ever widen. A table without rows prints nothing, and a short one
// leaves out the columns that it does not use.
class Table {
 public:
  // A heading that starts with ">" aligns its column to the right. With only empty headings there
  // is no heading row.
  Table(Output& out, const std::vector<std::string_view>& headings, size_t indent = 0);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  ~Table() { PrintRows(); }

  // Cells may hold users' text.
  void Add(std::vector<std::string> cells, Style style = Style::kPlain);

  // Prints the buffered rows now, without waiting for more.
  void PrintRows();

 private:
  struct Column {
    bool right = false;
    bool used = false;
    size_t width = 0;
  };
  struct Row {
    std::vector<std::string> cells;
    Style style;
  };

  void Hold(std::vector<std::string> cells, Style style);

  Output& out_;
  const size_t indent_;
  std::vector<Column> columns_;
  std::vector<std::string> headings_;  // Emptied when the first row is added.
  std::vector<Row> rows_;
};

}  // namespace epochal::cli
