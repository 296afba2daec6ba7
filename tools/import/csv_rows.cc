#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/errors.h"
#include "base/text.h"
#include "schema/suggest.h"
#include "tools/import/csv_splitter.h"
#include "tools/import/rows.h"
#include "tools/input/spelling.h"

namespace epochal::import {
namespace {

using Fields = CsvSplitter::Fields;

constexpr std::string_view kDelimiters = ",\t;|";

// Limits of the search for the header row, which may have a title above it.
constexpr size_t kHeadBytes = size_t{256} << 10;
constexpr uint64_t kHeadLines = 100;

struct Header {
  size_t offset = 0;
  uint64_t line = 0;
  char delimiter = 0;
  std::vector<std::string> names{};
  size_t matches = 0;  // How many of the wanted columns it has.
};

// The row at the start of `text`.
std::vector<std::string> FirstRow(std::string_view text, char delimiter, bool quotes) {
  std::vector<std::string> names;
  CsvSplitter splitter(delimiter, quotes, 1, [&names](const Fields& fields) {
    names.assign(fields.begin(), fields.end());
    return absl::CancelledError();
  });
  if (splitter.Add(text).ok()) splitter.Finish().IgnoreError();
  return names;
}

// The first row that names most of the columns, under the delimiter that gives it most fields.
Header FindHeader(std::string_view head, const RowRequest& request) {
  Header best;
  size_t offset = 0;
  for (uint64_t line = 1; line <= kHeadLines && offset < head.size(); ++line) {
    for (const char delimiter : kDelimiters) {
      Header header{offset, line, delimiter,
                    FirstRow(head.substr(offset), delimiter, request.quotes)};
      const Fields names(header.names.begin(), header.names.end());
      for (const std::string& column : request.columns) {
        const auto found = FindColumn(column, names);
        header.matches += !found.ok() || found->has_value() ? 1 : 0;
      }
      if (std::pair(header.matches, names.size()) > std::pair(best.matches, best.names.size())) {
        best = std::move(header);
      }
    }
    if (best.matches == request.columns.size()) break;
    offset = std::min(head.find_first_of("\r\n", offset), head.size());
    offset += head.substr(offset).starts_with("\r\n") ? 2 : 1;
  }
  return best;
}

absl::Status NoColumn(std::string_view column, const Fields& names) {
  constexpr size_t kShown = 12;
  std::vector<std::string> shown;
  for (const std::string_view name : names) {
    if (!IsUtf8(name)) {
      return Fail(Error::kInvalid,
                  "no column {}, and the header is not UTF-8; name its encoding, as in --encoding "
                  "windows-1252",
                  Quote(column));
    }
    if (shown.size() < kShown) shown.push_back(Quote(name));
  }
  return Fail(Error::kInvalid, "no column {}{}; the header seems to be {}{}", Quote(column),
              Suggest(column, names), fmt::join(shown, ", "), names.size() > kShown ? ", …" : "");
}

class RowPicker {
 public:
  RowPicker(const Header& header, const RowRequest& request)
      : names_(header.names.begin(), header.names.end()), request_(request) {
    row_.cells.resize(request.columns.size());
    row_.points_may_group = header.delimiter == ';';
  }

  absl::Status FindColumns() {
    for (const std::string& column : request_.columns) {
      ASSIGN_OR_RETURN(const auto at, FindColumn(column, names_));
      if (!at) return NoColumn(column, names_);
      positions_.push_back(*at);
    }
    return absl::OkStatus();
  }

  // `unended` says that no line break follows.
  absl::Status Visit(const Fields& fields, uint64_t line, bool unended) {
    size_t used = fields.size();
    while (used > 0 && input::Trimmed(fields[used - 1]).empty()) --used;
    // Exports that were joined repeat the header.
    if (used == 0 || fields == names_) return absl::OkStatus();
    // Spreadsheets leave out the empty fields at a row's end, but then they end the line.
    if (used > names_.size() || (unended && fields.size() < names_.size())) {
      return Fail(Error::kInvalid, "the row has {} fields and the header {}; {}", fields.size(),
                  names_.size(),
                  used > names_.size() ? "a field that holds the delimiter needs quotes"
                                       : "is the file cut short?");
    }
    row_.place.line = line;
    for (size_t i = 0; i < positions_.size(); ++i) {
      row_.cells[i].reset();
      if (positions_[i] < fields.size()) row_.cells[i] = fields[positions_[i]];
    }
    return request_.visit(row_);
  }

 private:
  const Fields names_;
  const RowRequest& request_;
  std::vector<size_t> positions_;
  Row row_;
};

}  // namespace

absl::Status ReadCsvRows(input::TextSource& source, std::string start, const RowRequest& request) {
  while (!source.at_end() && start.size() < kHeadBytes) {
    ASSIGN_OR_RETURN(const std::string_view text, source.Read());
    start += text;
  }
  const Header header = FindHeader(start, request);
  const auto at_line = [&source](uint64_t line, const absl::Status& status) {
    return status.ok() ? status : At(input::Place{line}.In(source.name()), status);
  };
  RowPicker picker(header, request);
  RETURN_IF_ERROR(at_line(header.line, picker.FindColumns()));

  bool unended = false;
  CsvSplitter splitter(header.delimiter, request.quotes, header.line, [&](const Fields& fields) {
    return picker.Visit(fields, splitter.line(), unended);
  });
  absl::Status split = splitter.Add(std::string_view(start).substr(header.offset));
  while (split.ok() && !source.at_end()) {
    ASSIGN_OR_RETURN(const std::string_view text, source.Read());
    split = splitter.Add(text);
  }
  unended = true;
  if (split.ok()) split = splitter.Finish();
  return at_line(splitter.line(), split);
}

}  // namespace epochal::import
