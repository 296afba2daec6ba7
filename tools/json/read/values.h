// Single JSON values, for the readers of operations and records.
//
// A value of the wrong type is an error that is returned. Malformed JSON is thrown, as
// simdjson::simdjson_error, because it is a fault of the line and not of one member.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include <absl/status/statusor.h>
#include <simdjson.h>

namespace epochal::json {

using JsonValue = simdjson::ondemand::value;
using JsonType = simdjson::ondemand::json_type;

// Starts to parse `text`, after which SIMDJSON_PADDING more bytes can be read.
simdjson::ondemand::document Iterate(simdjson::ondemand::parser& parser, std::string_view text);

// A scalar as it was written.
std::string_view TokenOf(JsonValue& value);

bool IsNull(JsonValue& value);

// The digits of an integer of any size, with its sign, or nothing for any other value.
std::string_view IntegerText(JsonValue& value);

absl::Status Expected(std::string_view what, JsonValue& value);
absl::StatusOr<bool> ReadBool(JsonValue& value);
absl::StatusOr<std::string_view> ReadText(JsonValue& value);

// Reads a non-negative integer. One beyond 64 bits reads as UINT64_MAX, which exceeds every limit.
absl::StatusOr<uint64_t> ReadNumber(JsonValue& value);
absl::StatusOr<uint64_t> ReadNumberUpTo(uint64_t limit, JsonValue& value);

// A primary key that is given as a string or as an integer.
absl::Status ReadKey(JsonValue& value, std::string_view& key);

// Throws if more follows the value that has been read.
void CheckEnded(simdjson::ondemand::document& document);

// The error for what the parser threw.
absl::Status Malformed(simdjson::error_code code);

absl::Status Unknown(std::string_view kind, std::string_view name,
                     std::span<const std::string_view> known);

// Which members of an object have been met, by their position in some list of at most 64.
class MemberSet {
 public:
  bool Has(size_t member) const { return (bits_ >> member & 1) != 0; }

  // Returns false if the member was in the set already.
  bool Add(size_t member) {
    const bool fresh = !Has(member);
    bits_ |= uint64_t{1} << member;
    return fresh;
  }

 private:
  uint64_t bits_ = 0;
};

absl::Status Repeated(std::string_view member);
absl::Status Missing(std::string_view member);

}  // namespace epochal::json
