// The rows of an export, whether CSV, TSV or JSON.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "tools/input/item_reader.h"
#include "tools/input/text_source.h"

namespace epochal::import {

struct Row {
  input::Place place;
  // The cells of the requested columns, in order. nullopt for a null or a missing cell.
  std::vector<std::optional<std::string>> cells;
  // Whether the point in "1.234" may group thousands, as in files that use semicolons.
  bool points_may_group = false;
};

struct RowRequest {
  std::vector<std::string> columns;
  bool quotes = true;  // In CSV, whether quotes enclose fields or are ordinary text.
  std::function<absl::Status(const Row&)> visit{};
};

// Streams the rows to `request.visit`. All errors, even the visitor's, name the file and line.
absl::Status ReadRows(input::TextSource& source, const RowRequest& request);

// ReadRows for each format. `start` is the text that was already read from the source.
absl::Status ReadCsvRows(input::TextSource& source, std::string start, const RowRequest& request);
absl::Status ReadJsonRows(input::TextSource& source, std::string_view start,
                          const RowRequest& request);

// Where a column is among `names`: by its exact name, or else by one that differs in case, spaces
// or underscores. Nothing if it is not there, and an error if it is there twice.
absl::StatusOr<std::optional<size_t>> FindColumn(std::string_view column,
                                                 const std::vector<std::string_view>& names);

}  // namespace epochal::import
