#include "tools/json/read/records_reader.h"

#include <algorithm>
#include <array>

#include "base/errors.h"
#include "schema/check.h"
#include "tools/input/spelling.h"

namespace epochal::json {
namespace {

enum RecordMember : size_t { kKey, kValue, kDelete, kDoc, kKeyHex };
constexpr std::array<std::string_view, 5> kMembers = {"key", "value", "delete", "doc", "keyHex"};

absl::Status ReadComparison(JsonValue& value, ValueView& out) {
  if (value.type() == JsonType::string) {
    out = std::string_view(value.get_string());
  } else if (int64_t integer = 0; value.get_int64().get(integer) == simdjson::SUCCESS) {
    out = integer;
  } else if (double number = 0; value.get_double().get(number) == simdjson::SUCCESS) {
    out = number;
  } else {
    return Expected("a finite number or a string", value);
  }
  return absl::OkStatus();
}

// `hex_key` holds the bytes of a key that was given in hex.
absl::Status ReadMember(size_t member, JsonValue& value, Record& record, std::string& hex_key) {
  if (member == kKey) return ReadKey(value, record.key);
  if (member == kValue) return ReadComparison(value, record.value);
  if (member == kDelete) {
    ASSIGN_OR_RETURN(record.deleted, ReadBool(value));
  } else if (member == kDoc) {
    ASSIGN_OR_RETURN(const uint64_t doc, ReadNumber(value));
    record.doc = std::min<uint64_t>(doc, UINT32_MAX);
  } else {
    ASSIGN_OR_RETURN(const std::string_view hex, ReadText(value));
    ASSIGN_OR_RETURN(hex_key, input::ParseHex(hex));
    record.key = hex_key;
  }
  return absl::OkStatus();
}

absl::Status ReadRecord(JsonValue& object, Records& records) {
  if (object.type() != JsonType::object) return Expected("an object", object);
  Record record;
  std::string hex_key;
  MemberSet met;
  MemberSet given;
  for (simdjson::ondemand::field field : object.get_object()) {
    const std::string_view name = field.unescaped_key();
    const size_t member = std::find(kMembers.begin(), kMembers.end(), name) - kMembers.begin();
    if (member == kMembers.size()) return Unknown("member", name, kMembers);
    if (!met.Add(member)) return Repeated(name);
    if (IsNull(field.value())) continue;
    given.Add(member);
    const absl::Status read = ReadMember(member, field.value(), record, hex_key);
    if (!read.ok()) return schema::InMember(name, read);
  }
  if (given.Has(kKey) && given.Has(kKeyHex)) {
    return Fail(Error::kInvalid, "give key or keyHex, not both");
  }
  if (!given.Has(kKey) && !given.Has(kKeyHex)) return Missing("key");
  if (!given.Has(kValue)) return Missing("value");
  records.Add(record);
  return absl::OkStatus();
}

}  // namespace

[[gnu::flatten]] absl::Status ReadRecords(JsonValue& list, Records& records) {
  records.Clear();
  if (list.type() != JsonType::array) return At("records", Expected("a list", list));
  size_t count = 0;
  for (JsonValue object : list.get_array()) {
    const absl::Status read = ReadRecord(object, records);
    if (!read.ok()) return schema::InMember(fmt::format("records[{}]", count), read);
    if (++count != records.size()) break;  // Add refused it, and Check says why.
  }
  return schema::RecordEncoder::Check(records);
}

}  // namespace epochal::json
