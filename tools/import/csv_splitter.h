#pragma once

#include <csv.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/status.h>

namespace epochal::import {

// Splits delimited text into rows of fields, which it never trims.
class CsvSplitter {
 public:
  using Fields = std::vector<std::string_view>;
  using Visit = std::function<absl::Status(const Fields&)>;

  CsvSplitter(char delimiter, bool quotes, uint64_t first_line, Visit visit);
  CsvSplitter(const CsvSplitter&) = delete;
  CsvSplitter& operator=(const CsvSplitter&) = delete;
  ~CsvSplitter() { csv_free(&parser_); }

  // Add and Finish stop at the first error, whether their own or the visitor's.
  absl::Status Add(std::string_view text);
  absl::Status Finish();

  // The first line of the row that is being visited, or that failed.
  uint64_t line() const { return row_line_; }

 private:
  static void OnField(void* bytes, size_t size, void* self);
  static void OnRow(int terminator, void* self);

  absl::Status AddLine(std::string_view line);
  absl::Status VisitRow();

  csv_parser parser_{};
  const Visit visit_;
  std::string row_;
  std::vector<size_t> field_ends_;
  Fields fields_;
  bool row_ended_ = false;
  size_t row_bytes_ = 0;
  uint64_t line_;
  uint64_t row_line_;
  char last_ = 0;
};

}  // namespace epochal::import
