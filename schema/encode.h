// Typed operations to stored bytes. The same operation always gives the same bytes.
#pragma once

#include <array>

#include <absl/status/statusor.h>

#include "epochal/operations.h"
#include "schema/wire.h"

namespace epochal::schema {

// An operation under construction.
class Draft {
 public:
  Draft() : message_(kj::arrayPtr(first_segment_.data(), first_segment_.size())) {}

  wire::Operation::Builder root() { return message_.getRoot<wire::Operation>(); }

  // Returns the canonical bytes, which have yet to pass Check. Fails only if they are too large.
  absl::StatusOr<Encoded> Finish();

 private:
  std::array<capnp::word, 512> first_segment_{};  // Most operations need no other memory.
  capnp::MallocMessageBuilder message_;
};

// Encodes `operation`, which points to the alternative of Operation at position `alternative`. This
// spares a caller that has the bare struct a copy into the variant.
absl::StatusOr<Encoded> Encode(size_t alternative, const void* operation);

absl::StatusOr<Encoded> Encode(const Operation& operation);

// Encodes one small batch after another, to the same bytes as Encode, in memory that it keeps.
class BatchEncoder {
 public:
  // `data_bytes` is at least the size of the records' keys and strings together, and there are at
  // most a few records. The result lasts until the next call.
  Words Encode(const AddRecords& op, size_t data_bytes);

 private:
  Encoded draft_;
  Encoded canonical_;
};

}  // namespace epochal::schema
