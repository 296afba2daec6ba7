// The operations' members and rules, read once from the annotations in operations.capnp. The check
// of stored bytes and the JSON reader and writer all walk these tables and know no operation.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "schema/wire.h"

namespace epochal::schema {

enum class Kind {
  // Scalars, in the data section.
  kBool,
  kNumber,
  kEnum,
  // Pointers.
  kOptional,  // A scalar that may be absent: the one member of its form.
  kName,
  kNames,
  kFreeText,
  kNumeric,  // A long or a double.
  kStruct,
  kMap,
  kRecords,
  kOperations,  // Those inside an atomic.
};

struct Form;

struct Member {
  std::string_view name;
  Kind kind = Kind::kBool;
  int level = 1;
  bool required = false;
  bool presence = false;  // Stored even when empty.
  uint64_t min = 0;
  uint64_t max = 0;
  std::vector<std::string_view> choices;  // The names of an enum's values.
  const Form* form = nullptr;  // Describes a struct, an optional, or a map's (name, value) entry.

  uint32_t offset = 0;  // Among the pointers, or in the data section in units of `bits`.
  uint32_t bits = 0;    // 0 for a pointer.
  uint64_t default_value = 0;

  uint64_t Scalar(capnp::AnyStruct::Reader from) const;
  void SetScalar(capnp::AnyStruct::Builder to, uint64_t value) const;
  capnp::AnyPointer::Reader Pointer(capnp::AnyStruct::Reader from) const;
  std::string_view Text(capnp::AnyStruct::Reader from) const;
  // For kMap and kOperations.
  capnp::List<capnp::AnyStruct>::Reader Entries(capnp::AnyStruct::Reader from) const;
  capnp::List<capnp::Text>::Reader Names(capnp::AnyStruct::Reader from) const;
  // Nested and InitNested are for a struct or an optional.
  capnp::AnyStruct::Reader Nested(capnp::AnyStruct::Reader from) const;
  capnp::AnyStruct::Builder InitNested(capnp::AnyStruct::Builder to) const;

  // Whether the member is absent or at its default. Then it is not stored, and needs no level.
  bool IsDefault(capnp::AnyStruct::Reader from) const;
};

struct Form {
  std::vector<Member> members;
  uint16_t data_words = 0;
  uint16_t pointers = 0;
  std::vector<uint8_t> known_bits;  // The bits of the data section that some member uses.
};

struct OperationForm {
  std::string_view name;
  wire::Operation::Which which = wire::Operation::INVALID;
  int level = 1;
  const Form* form = nullptr;
};

std::span<const OperationForm> OperationForms();

// Null if this build has no such operation.
const OperationForm* FormOf(wire::Operation::Which which);

// Fails with kInvalid, and offers the nearest name.
absl::StatusOr<const OperationForm*> FindOperationForm(std::string_view name);

// Null if the form has no member of that name.
const Member* FindMember(const Form& form, std::string_view name);

// The struct that holds an operation's members.
capnp::AnyStruct::Reader BodyOf(wire::Operation::Reader operation);
capnp::AnyStruct::Builder InitBody(const OperationForm& form, wire::Operation::Builder operation);

}  // namespace epochal::schema
