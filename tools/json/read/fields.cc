#include "tools/json/read/fields.h"

#include <algorithm>

#include "base/errors.h"
#include "schema/check.h"
#include "tools/input/spelling.h"
#include "tools/json/read/diagnosis.h"
#include "tools/json/read/values.h"

namespace epochal::json {
namespace {

absl::Status ReadInto(bool& flag, JsonValue& value) {
  ASSIGN_OR_RETURN(flag, ReadBool(value));
  return absl::OkStatus();
}

absl::Status ReadInto(uint32_t& count, JsonValue& value) {
  ASSIGN_OR_RETURN(count, ReadNumberUpTo(kMaxCount, value));
  return absl::OkStatus();
}

absl::Status ReadInto(std::optional<uint64_t>& number, JsonValue& value) {
  ASSIGN_OR_RETURN(number, ReadNumberUpTo(kMaxNumber, value));
  return absl::OkStatus();
}

absl::Status ReadInto(std::string& name, JsonValue& value) {
  ASSIGN_OR_RETURN(name, ReadText(value));
  return schema::CheckName(name);
}

absl::Status ReadInto(std::optional<std::string>& text, JsonValue& value) {
  ASSIGN_OR_RETURN(text, ReadText(value));
  return absl::OkStatus();
}

absl::Status ReadInto(RawObject& object, JsonValue& value) {
  if (value.type() != JsonType::object) return Expected("an object", value);
  object.text = value.get_object().value().raw_json();
  return absl::OkStatus();
}

absl::Status ReadHexKey(std::string& key, simdjson::ondemand::object object) {
  bool given = false;
  for (simdjson::ondemand::field member : object) {
    if (member.unescaped_key().value() != "keyHex")
      return Fail(Error::kInvalid, R"(expected a string, an integer or {{"keyHex":…}})");
    if (std::exchange(given, true)) return Repeated("keyHex");
    ASSIGN_OR_RETURN(const std::string_view hex, ReadText(member.value()));
    ASSIGN_OR_RETURN(key, input::ParseHex(hex));
  }
  return given ? absl::OkStatus() : Missing("keyHex");
}

absl::Status ReadListedKey(std::string& key, JsonValue& value) {
  if (value.type() == JsonType::object) {
    RETURN_IF_ERROR(ReadHexKey(key, value.get_object()));
  } else {
    std::string_view text;
    RETURN_IF_ERROR(ReadKey(value, text));
    key = text;
  }
  return schema::CheckTextSize(key.size());
}

absl::Status ReadList(std::vector<std::string>& list, JsonValue& value,
                      absl::Status (*read)(std::string&, JsonValue&)) {
  if (value.type() != JsonType::array) return Expected("a list", value);
  for (JsonValue element : value.get_array()) {
    if (list.size() == kMaxListed)
      return Fail(Error::kLimit, "more than the limit of {}; ask for fewer at a time", kMaxListed);
    const absl::Status status = read(list.emplace_back(), element);
    if (!status.ok()) return At(fmt::format("element {}", list.size() - 1), status);
  }
  return absl::OkStatus();
}

absl::Status ReadInto(std::optional<Names>& names, JsonValue& value) {
  return ReadList(names.emplace(), value, ReadInto);
}

absl::Status ReadInto(Keys& keys, JsonValue& value) {
  return ReadList(keys.keys, value, ReadListedKey);
}

absl::Status ReadAllFields(simdjson::ondemand::object object, std::string_view verb,
                           std::span<const Field> fields) {
  std::vector<std::string_view> names;
  for (const Field& field : fields) names.push_back(field.name);
  if (!verb.empty()) names.push_back(verb);
  MemberSet met;
  MemberSet given;
  for (simdjson::ondemand::field member : object) {
    const std::string_view name = member.unescaped_key();
    const size_t at = std::find(names.begin(), names.end(), name) - names.begin();
    JsonValue& value = member.value();
    if (at == names.size() && (name == "op" || name == "read") && IsNull(value)) continue;
    if (at == names.size()) return Unknown("member", name, names);
    if (!met.Add(at)) return Repeated(name);
    if (at == fields.size() || IsNull(value)) continue;
    given.Add(at);
    const absl::Status read =
        std::visit([&value](auto* target) { return ReadInto(*target, value); }, fields[at].target);
    if (!read.ok()) return At(name, read);
  }
  for (size_t at = 0; at < fields.size(); ++at) {
    if (fields[at].required && !given.Has(at)) return Missing(fields[at].name);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadFields(std::string_view line, std::string_view verb,
                        std::initializer_list<Field> fields) {
  absl::Status status;
  try {
    simdjson::ondemand::parser parser;
    simdjson::ondemand::document document = Iterate(parser, line);
    status = ReadAllFields(document.get_object(), verb, fields);
    if (status.ok()) CheckEnded(document);
  } catch (const simdjson::simdjson_error& error) {
    status = Malformed(error.error());
  }
  return status.ok() ? status : Diagnose(line, status);
}

}  // namespace epochal::json
