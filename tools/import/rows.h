// The rows of an export, whether CSV, TSV or JSON.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "tools/input/item_reader.h"

namespace epochal::import {

struct Row {
  input::Place place;
  // Of the wanted columns, in their order. Nothing for a null, or where the row has none.
  std::vector<std::optional<std::string>> cells;
  // Whether "1.234" may be a thousand, as where semicolons separate the fields.
  bool points_may_group = false;
};

struct RowRequest {
  std::vector<std::string> columns;
  bool quotes = true;  // In CSV, whether they enclose fields or are text like any other.
  std::function<absl::Status(const Row&)> visit{};
};

// Streams. Errors name the file and the line, those of `visit` too.
absl::Status ReadRows(input::TextSource& source, const RowRequest& request);

// Its two halves. `start` is what has been read from the source already.
absl::Status ReadCsvRows(input::TextSource& source, std::string start, const RowRequest& request);
absl::Status ReadJsonRows(input::TextSource& source, std::string_view start,
                          const RowRequest& request);

// Where a column is among `names`: by its exact name, or else by one that differs in case, spaces
// or underscores. Nothing if it is not there, and an error if it is there twice.
absl::StatusOr<std::optional<size_t>> FindColumn(std::string_view column,
                                                 const std::vector<std::string_view>& names);

}  // namespace epochal::import
