#include "tools/json/read/values.h"

#include "base/errors.h"
#include "base/text.h"
#include "schema/suggest.h"
#include "tools/input/spelling.h"

namespace epochal::json {
namespace {

std::string_view ComplaintFor(simdjson::error_code code) {
  switch (code) {
    case simdjson::STRING_ERROR:
      return "a string has a bad escape; write a backslash as two";
    case simdjson::UNESCAPED_CHARS:
      return "a string holds a tab or another control character; escape it";
    case simdjson::UNCLOSED_STRING:
      return "a quote is missing";
    case simdjson::NUMBER_ERROR:
      return "a number is malformed, or starts with a zero";
    default:
      return "a comma, colon, quote or bracket is missing or stray";
  }
}

}  // namespace

// simdjson 3.0 does not notice if it gets no memory for its strings, and then writes through null.
// After an explicit allocate, iterate does look, and allocates everything again.
simdjson::ondemand::document Iterate(simdjson::ondemand::parser& parser, std::string_view text) {
  if (parser.capacity() < text.size() && parser.allocate(text.size()) == simdjson::MEMALLOC)
    throw std::bad_alloc();
  return parser.iterate(text.data(), text.size(), text.size() + simdjson::SIMDJSON_PADDING);
}

std::string_view TokenOf(JsonValue& value) {
  const std::string_view token = value.raw_json_token();
  return token.substr(0, token.find_last_not_of(" \t\r\n") + 1);
}

bool IsNull(JsonValue& value) {
  if (value.type() != JsonType::null) return false;
  if (TokenOf(value) != "null") throw simdjson::simdjson_error(simdjson::N_ATOM_ERROR);
  return true;
}

std::string_view IntegerText(JsonValue& value) {
  const std::string_view token = TokenOf(value);
  const std::string_view digits = token.substr(token.starts_with('-') ? 1 : 0);
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string_view::npos) return {};
  if (digits == "0") return digits;
  if (digits[0] == '0') throw simdjson::simdjson_error(simdjson::NUMBER_ERROR);
  return token;
}

absl::Status Expected(std::string_view what, JsonValue& value) {
  std::string found;
  switch (value.type()) {
    case JsonType::object:
      found = "an object";
      break;
    case JsonType::array:
      found = "a list";
      break;
    case JsonType::string:
      found = "the string " + Quote(value.get_string());
      break;
    default:
      found = Printable(TokenOf(value).substr(0, 40));
  }
  return Fail(Error::kInvalid, "expected {}, not {}", what, found);
}

absl::StatusOr<bool> ReadBool(JsonValue& value) {
  const std::string_view token = TokenOf(value);
  if (token != "true" && token != "false") return Expected("true or false", value);
  return token == "true";
}

absl::StatusOr<std::string_view> ReadText(JsonValue& value) {
  if (value.type() != JsonType::string) return Expected("a string", value);
  return std::string_view(value.get_string());
}

absl::StatusOr<uint64_t> ReadNumber(JsonValue& value) {
  std::string_view digits = TokenOf(value);
  // Accepts a number in quotes, which is how programs write 64-bit numbers for JavaScript.
  digits = digits.size() > 2 && digits[0] == '"' ? digits.substr(1, digits.size() - 2)
                                                 : IntegerText(value);
  if (const auto number = input::ParseDigits(digits)) return *number;
  return Expected("a whole number from 0", value);
}

absl::StatusOr<uint64_t> ReadNumberUpTo(uint64_t limit, JsonValue& value) {
  ASSIGN_OR_RETURN(const uint64_t number, ReadNumber(value));
  if (number > limit) return Fail(Error::kLimit, "must be at most {}", limit);
  return number;
}

absl::Status ReadKey(JsonValue& value, std::string_view& key) {
  if (value.type() == JsonType::string) {
    key = value.get_string();
    return absl::OkStatus();
  }
  key = IntegerText(value);
  return key.empty() ? Expected("a string or an integer", value) : absl::OkStatus();
}

void CheckEnded(simdjson::ondemand::document& document) {
  if (document.current_location().error() != simdjson::OUT_OF_BOUNDS) {
    throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
  }
}

absl::Status Malformed(simdjson::error_code code) {
  if (code == simdjson::MEMALLOC) throw std::bad_alloc();
  return Fail(Error::kInvalid, "not valid JSON: {}", ComplaintFor(code));
}

absl::Status Unknown(std::string_view kind, std::string_view name,
                     std::span<const std::string_view> known) {
  return Fail(Error::kInvalid, "unknown {} {} (the nearest is {})", kind, Quote(name),
              Quote(Nearest(name, known)));
}

absl::Status Repeated(std::string_view member) {
  return Fail(Error::kInvalid, "{}: given twice", member);
}

absl::Status Missing(std::string_view member) {
  return Fail(Error::kInvalid, "{}: must be given", member);
}

}  // namespace epochal::json
