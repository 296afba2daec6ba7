#include "tools/import/csv_splitter.h"

#include <utility>

#include "base/errors.h"
#include "tools/input/item_reader.h"

namespace epochal::import {
namespace {

// The lax mode takes `"Big" one,1` for the start of a long field, and swallows rows.
constexpr unsigned char kStrict = CSV_STRICT | CSV_STRICT_FINI;
constexpr unsigned char kNoQuote = 0xff;  // UTF-8 has no such byte.

absl::Status BadQuote(std::string_view what) {
  return Fail(Error::kInvalid, "{}. If quotes are ordinary text in this file, give --no-quotes",
              what);
}

}  // namespace

CsvSplitter::CsvSplitter(char delimiter, bool quotes, uint64_t first_line, Visit visit)
    : visit_(std::move(visit)), line_(first_line), row_line_(first_line) {
  csv_init(&parser_, kStrict);
  csv_set_delim(&parser_, delimiter);
  csv_set_quote(&parser_, quotes ? CSV_QUOTE : kNoQuote);
  csv_set_space_func(&parser_, [](unsigned char /*byte*/) { return 0; });
  csv_set_blk_size(&parser_, size_t{64} << 10);
}

// Parses line by line, so that rows have line numbers and are visited outside libcsv's callbacks.
absl::Status CsvSplitter::Add(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line =
        text.substr(0, std::min(text.find_first_of("\r\n"), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    RETURN_IF_ERROR(AddLine(line));
    const bool completes_crlf = std::exchange(last_, line.back()) == '\r' && line == "\n";
    const bool ends = last_ == '\r' || last_ == '\n';
    if (ends && !completes_crlf) ++line_;
    if (row_bytes_ == 0 && ends && line.size() == 1) {
      row_line_ = line_;
      continue;
    }
    row_bytes_ += line.size();
    if (row_bytes_ > input::kMaxItemBytes) return BadQuote("the row does not end within 64 MiB");
    RETURN_IF_ERROR(VisitRow());
  }
  return absl::OkStatus();
}

absl::Status CsvSplitter::AddLine(std::string_view line) {
  if (row_bytes_ == 0 && line.starts_with(input::kByteOrderMark)) {
    line.remove_prefix(input::kByteOrderMark.size());
  }
  while (true) {
    line.remove_prefix(csv_parse(&parser_, line.data(), line.size(), OnField, OnRow, this));
    if (line.empty()) return absl::OkStatus();
    if (csv_error(&parser_) != CSV_EPARSE) return Fail(Error::kIo, "out of memory");
    if (parser_.quoted != 0) return BadQuote("text follows the quote that closes a field");
    // A quote within an unquoted field, as in `5" disk`, is plain text.
    csv_set_opts(&parser_, 0);
    line.remove_prefix(csv_parse(&parser_, line.data(), 1, OnField, OnRow, this));
    csv_set_opts(&parser_, kStrict);
  }
}

absl::Status CsvSplitter::Finish() {
  if (csv_fini(&parser_, OnField, OnRow, this) != 0) return BadQuote("a quote is never closed");
  return VisitRow();
}

absl::Status CsvSplitter::VisitRow() {
  if (!std::exchange(row_ended_, false)) return absl::OkStatus();
  fields_.clear();
  size_t begin = 0;
  for (const size_t end : field_ends_) {
    fields_.emplace_back(row_.data() + begin, end - begin);
    begin = end;
  }
  RETURN_IF_ERROR(visit_(fields_));
  row_.clear();
  field_ends_.clear();
  row_bytes_ = 0;
  row_line_ = line_;
  return absl::OkStatus();
}

void CsvSplitter::OnField(void* bytes, size_t size, void* self) {
  auto& splitter = *static_cast<CsvSplitter*>(self);
  splitter.row_.append(static_cast<const char*>(bytes), size);
  splitter.field_ends_.push_back(splitter.row_.size());
}

void CsvSplitter::OnRow(int /*terminator*/, void* self) {
  static_cast<CsvSplitter*>(self)->row_ended_ = true;
}

}  // namespace epochal::import
