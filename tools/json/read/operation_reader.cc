#include "tools/json/read/operation_reader.h"

#include <algorithm>
#include <array>
#include <vector>

#include <fmt/format.h>

#include "base/errors.h"
#include "base/text.h"
#include "schema/check.h"
#include "schema/encode.h"
#include "tools/input/item_reader.h"
#include "tools/input/spelling.h"
#include "tools/json/read/diagnosis.h"
#include "tools/json/read/records_reader.h"

namespace epochal::json {
namespace {

using schema::Form;
using schema::InMember;
using schema::Kind;
using schema::Member;
using simdjson::ondemand::field;
using Struct = capnp::AnyStruct::Builder;

static_assert(input::kItemPadding >= simdjson::SIMDJSON_PADDING);

// Members of the line that are not the operation's. `epochal log` adds the last two.
constexpr std::array<std::string_view, 3> kEnvelope = {"op", "index", "time"};

// The smallest encoding of a map entry: two pointers and a name.
constexpr size_t kLeastEntryBytes = 24;

template <typename Items>
absl::Status UnknownAmong(std::string_view kind, std::string_view name, const Items& items) {
  std::vector<std::string_view> names;
  names.reserve(items.size());
  for (const auto& item : items) names.push_back(item.name);
  return Unknown(kind, name, names);
}

absl::StatusOr<const schema::OperationForm*> FindForm(simdjson::ondemand::object line) {
  for (field member : line) {
    if (member.unescaped_key().value() != "op") continue;
    const absl::StatusOr<std::string_view> name = ReadText(member.value());
    if (!name.ok()) return InMember("op", name.status());
    for (const schema::OperationForm& form : schema::OperationForms()) {
      if (form.name == *name) return &form;
    }
    return UnknownAmong("operation", *name, schema::OperationForms());
  }
  return Missing("op");
}

absl::Status SkipEnvelope(JsonValue& value) {
  if (value.type() == JsonType::string) return ReadText(value).status();
  return value.get_double().error() == simdjson::SUCCESS ? absl::OkStatus()
                                                         : Expected("a number", value);
}

absl::StatusOr<uint64_t> ReadScalar(const Member& member, JsonValue& value) {
  if (member.kind == Kind::kBool) return ReadBool(value);
  if (member.kind == Kind::kEnum) {
    ASSIGN_OR_RETURN(const std::string_view name, ReadText(value));
    return input::FindChoice(name, member.choices);
  }
  ASSIGN_OR_RETURN(const uint64_t number, ReadNumber(value));
  RETURN_IF_ERROR(schema::CheckRange(member, number));
  return number;
}

void SetText(const Member& member, std::string_view text, Struct to) {
  if (text.empty() && member.kind == Kind::kFreeText && !member.presence) return;
  schema::CopyText(text, to.getPointerSection()[member.offset].initAs<capnp::Text>(text.size()));
}

absl::Status ReadNumeric(JsonValue& value, wire::Numeric::Builder to) {
  if (int64_t integer = 0; value.get_int64().get(integer) == simdjson::SUCCESS) {
    schema::SetNumeric(integer, to);
  } else if (double real = 0; value.get_double().get(real) == simdjson::SUCCESS) {
    schema::SetNumeric(real, to);
  } else {
    return Expected("a finite number", value);
  }
  return absl::OkStatus();
}

absl::Status ReadNames(const Member& member, JsonValue& value, Struct to) {
  if (value.type() != JsonType::array) return Expected("a list of names", value);
  std::vector<std::string_view> names;
  for (JsonValue element : value.get_array()) {
    ASSIGN_OR_RETURN(const std::string_view name, ReadText(element));
    names.push_back(name);
  }
  schema::SortNames(names);
  if (names.empty() && !member.presence) return absl::OkStatus();
  schema::FillNames(to.getPointerSection()[member.offset].initAs<schema::NameList>(names.size()),
                    names);
  return absl::OkStatus();
}

}  // namespace

class OperationReader::Parser {
 public:
  absl::StatusOr<schema::Encoded> Read(std::string_view line) {
    schema::Draft draft;
    RETURN_IF_ERROR(ReadOperation(line, /*inner=*/false, draft.root()));
    return draft.Finish();
  }

 private:
  // An operation is read twice, first for its kind. Only a whole document can be, so one inside an
  // atomic is a document of its own.
  absl::Status ReadOperation(std::string_view text, bool inner, wire::Operation::Builder to) {
    simdjson::ondemand::document document =
        (inner ? inner_parser_ : parser_)
            .iterate(text.data(), text.size(), text.size() + input::kItemPadding);
    ASSIGN_OR_RETURN(const schema::OperationForm* form, FindForm(document.get_object()));
    const Struct body = schema::InitBody(*form, to);
    if (inner) RETURN_IF_ERROR(schema::CheckFitsInAtomic(form->which));
    document.rewind();
    const auto envelope = std::span(kEnvelope).first(inner ? 1 : kEnvelope.size());
    RETURN_IF_ERROR(
        At(form->name, ReadMembers(*form->form, envelope, document.get_object(), body)));
    CheckEnded(document);
    return absl::OkStatus();
  }

  absl::Status ReadInner(JsonValue& value, wire::Atomic::Builder to) {
    if (value.type() != JsonType::array)
      return InMember("operations", Expected("a list of operations", value));
    simdjson::ondemand::array operations = value.get_array();
    const size_t count = operations.count_elements();
    RETURN_IF_ERROR(schema::CheckAtomicSize(count));
    auto list = to.initOperations(count);
    unsigned place = 0;
    for (JsonValue element : operations) {
      const absl::Status read =
          element.type() == JsonType::object
              ? ReadOperation(element.get_object().value().raw_json(), /*inner=*/true, list[place])
              : Expected("an operation", element);
      if (!read.ok()) return schema::InAtomic(place, read);
      ++place;
    }
    return absl::OkStatus();
  }

  absl::Status ReadMembers(const Form& form, std::span<const std::string_view> envelope,
                           simdjson::ondemand::object object, Struct to) {
    const std::vector<Member>& members = form.members;
    MemberSet met;
    MemberSet given;
    for (field entry : object) {
      const std::string_view name = entry.unescaped_key();
      const auto named = [name](const Member& member) { return member.name == name; };
      size_t at = std::find_if(members.begin(), members.end(), named) - members.begin();
      if (at == members.size()) {
        at += std::find(envelope.begin(), envelope.end(), name) - envelope.begin();
        if (at == members.size() + envelope.size()) return UnknownAmong("member", name, members);
      }
      if (!met.Add(at)) return Repeated(name);
      if (IsNull(entry.value())) continue;
      given.Add(at);
      if (at < members.size() && members[at].kind == Kind::kRecords) {
        RETURN_IF_ERROR(ReadBatch(members[at], entry.value(), to));
        continue;
      }
      if (at < members.size() && members[at].kind == Kind::kOperations) {
        RETURN_IF_ERROR(ReadInner(entry.value(), to.as<wire::Atomic>()));
        continue;
      }
      const absl::Status read = at < members.size() ? ReadValue(members[at], entry.value(), to)
                                                    : SkipEnvelope(entry.value());
      if (!read.ok()) return InMember(name, read);
    }
    for (size_t at = 0; at < members.size(); ++at) {
      if (members[at].required && !given.Has(at)) return Missing(members[at].name);
    }
    return absl::OkStatus();
  }

  absl::Status ReadValue(const Member& member, JsonValue& value, Struct to) {
    if (member.kind == Kind::kName || member.kind == Kind::kFreeText) {
      ASSIGN_OR_RETURN(const std::string_view text, ReadText(value));
      SetText(member, text, to);
      return absl::OkStatus();
    }
    if (member.kind == Kind::kStruct || member.kind == Kind::kMap) {
      if (value.type() != JsonType::object) return Expected("an object", value);
      if (member.kind == Kind::kMap) return ReadMap(member, value.get_object(), to);
      return ReadMembers(*member.form, {}, value.get_object(), member.InitNested(to));
    }
    if (member.kind == Kind::kNames) return ReadNames(member, value, to);
    if (member.kind == Kind::kNumeric)
      return ReadNumeric(value, member.InitNested(to).as<wire::Numeric>());
    if (member.kind == Kind::kOptional) {
      return ReadValue(member.form->members[0], value, member.InitNested(to));
    }
    ASSIGN_OR_RETURN(const uint64_t scalar, ReadScalar(member, value));
    member.SetScalar(to, scalar);
    return absl::OkStatus();
  }

  // A first pass takes the names, which decide where the second puts each value.
  absl::Status ReadMap(const Member& map, simdjson::ondemand::object object, Struct to) {
    struct Entry {
      std::string_view name;
      size_t position;
    };
    std::vector<Entry> entries;
    for (field entry : object) {
      entries.push_back({entry.unescaped_key(), entries.size()});
      const size_t bytes = entries.size() * kLeastEntryBytes;
      if (bytes > kMaxOperationBytes) return schema::TooLarge(bytes);
    }
    std::vector<size_t> ranks(entries.size());
    std::sort(entries.begin(), entries.end(), [](auto& a, auto& b) { return a.name < b.name; });
    const auto twice = std::adjacent_find(entries.begin(), entries.end(),
                                          [](auto& a, auto& b) { return a.name == b.name; });
    if (twice != entries.end()) return Repeated(Quote(twice->name));

    for (size_t rank = 0; rank < entries.size(); ++rank) ranks[entries[rank].position] = rank;

    if (entries.empty() && !map.presence) return absl::OkStatus();
    const Form& form = *map.form;
    auto list = to.getPointerSection()[map.offset].initAsListOfAnyStruct(
        form.data_words, form.pointers, entries.size());
    if (entries.empty()) return absl::OkStatus();
    object.reset().value();
    size_t position = 0;
    for (field entry : object) {
      const size_t rank = ranks[position++];
      SetText(form.members[0], entries[rank].name, list[rank]);
      const absl::Status read = ReadValue(form.members[1], entry.value(), list[rank]);
      if (!read.ok()) return InMember(Quote(entries[rank].name), read);
    }
    return absl::OkStatus();
  }

  absl::Status ReadBatch(const Member& member, JsonValue& value, Struct to) {
    RETURN_IF_ERROR(ReadRecords(value, records_));
    if (records_.size() == 0) return absl::OkStatus();
    schema::RecordEncoder::Encode(records_,
                                  to.getPointerSection()[member.offset].initAs<wire::Records>());
    return absl::OkStatus();
  }

  simdjson::ondemand::parser parser_;
  simdjson::ondemand::parser inner_parser_;
  Records records_;  // A member, so that its memory is reused between lines.
};

OperationReader::OperationReader() : parser_(std::make_unique<Parser>()) {}

OperationReader::~OperationReader() = default;

absl::StatusOr<schema::Encoded> OperationReader::Read(std::string_view line) {
  absl::StatusOr<schema::Encoded> encoded;
  try {
    encoded = parser_->Read(line);
  } catch (const simdjson::simdjson_error& error) {
    encoded = Malformed(error.error());
  }
  return encoded.ok() ? std::move(encoded) : Diagnose(line, encoded.status());
}

}  // namespace epochal::json
