// The compact form of an addRecords with one record, from level 4. It is in two parts. The *head*
// is that operation without the record and the offsets, which many rows can share. The *row* is:
//
//   8 bytes   a number's bits, or the size of a string
//   8 bytes   the endOffset, if the flags say that there is one
//   the string, if the value is one
//   the key
//   1 byte    flags: the ComparisonType in the lowest two bits, 4 for delete, 8 for an endOffset
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "schema/record_batch.h"
#include "schema/wire.h"

namespace epochal::schema {

struct Row {
  Record record;
  std::optional<uint64_t> end_offset;
};

// `batch` has one record. Reuses the memory of `out`.
void EncodeRow(const RecordBatch& batch, std::optional<uint64_t> end_offset, std::string& out);

// The record has yet to be checked as part of an operation. It points into `bytes`.
absl::StatusOr<Row> DecodeRow(std::string_view bytes);

absl::StatusOr<AddRecords> DecodeRowHead(Words head);

// The operation that the two stand for, which has yet to pass Check.
absl::StatusOr<Encoded> ExpandRow(Words head, std::string_view row);

}  // namespace epochal::schema
