// Turns the rows of an export into the operations that consume them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "tools/import/value_column.h"
#include "tools/output.h"

namespace epochal::import {

struct RowImport {
  std::string file;
  std::string encoding;
  bool quotes = true;
  std::string table;
  std::vector<std::string> key_columns;
  std::string value_column;
  std::optional<std::string> delete_column;
  std::optional<std::string> partition_column;
  uint64_t segment_rows = 0;
  ValueColumn::Settings values;
};

struct RowsImported {
  uint64_t rows = 0;
  uint64_t empty_keys = 0;  // Legal, but more often a sign of a missing field.
  size_t partitions = 0;
  ComparisonType type = ComparisonType::kLong;
  std::optional<int64_t> ticks_per_second;
};

// A file is read in full before anything is printed, so that all its rows decide the values'
// notation and a bad file prints nothing. For a pipe, the first rows decide.
absl::StatusOr<RowsImported> ImportRows(const RowImport& request, Output& out);

}  // namespace epochal::import
