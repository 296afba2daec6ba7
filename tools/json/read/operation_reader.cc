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
constexpr std::array<std::string_view, 6> kEnvelope = {"op",      "ifIndex", "outcomes",
                                                       "changes", "index",   "time"};
constexpr std::array<std::string_view, 3> kVerbs = {"read", "do", "take"};

// The smallest encoding of a map entry: two pointers and a name.
constexpr size_t kLeastEntryBytes = 24;

absl::Status UnknownMember(std::string_view name, const std::vector<Member>& members,
                           std::span<const std::string_view> envelope) {
  std::vector<std::string_view> names;
  names.reserve(members.size() + envelope.size());
  for (const Member& member : members) names.push_back(member.name);
  for (const std::string_view other : envelope) {
    if (other != "op" && other != "index" && other != "time") names.push_back(other);
  }
  return Unknown("member", name, names);
}

// `envelope` is null inside an atomic.
absl::StatusOr<const schema::OperationForm*> FindForm(simdjson::ondemand::object line,
                                                      Envelope* envelope) {
  for (field member : line) {
    const std::string_view key = member.unescaped_key();
    const auto* const verb = std::find(kVerbs.begin(), kVerbs.end(), key);
    if ((key != "op" && (envelope == nullptr || verb == kVerbs.end())) || IsNull(member.value()))
      continue;
    const absl::StatusOr<std::string_view> name = ReadText(member.value());
    if (!name.ok()) return InMember(key, name.status());
    if (key != "op") {
      envelope->verb = *verb;
      envelope->name = *name;
      break;
    }
    return schema::FindOperationForm(*name);
  }
  if (envelope == nullptr) return Missing("op");
  return Fail(Error::kInvalid, "op: must be given, unless the line has \"read\" or \"do\"");
}

absl::Status ReadEnvelope(std::string_view name, JsonValue& value, Envelope& envelope) {
  if (name == "ifIndex") {
    ASSIGN_OR_RETURN(envelope.if_index, ReadNumberUpTo(kMaxNumber, value));
  } else if (name == "outcomes") {
    ASSIGN_OR_RETURN(envelope.outcomes, ReadBool(value));
  } else if (name == "changes") {
    ASSIGN_OR_RETURN(envelope.changes, ReadBool(value));
  } else if (value.type() == JsonType::string) {
    return ReadText(value).status();
  } else if (value.get_double().error() != simdjson::SUCCESS) {
    return Expected("a number", value);
  }
  return absl::OkStatus();
}

void SetBatch(const Member& member, const Records& records, Struct to) {
  if (records.size() == 0) return;
  schema::RecordEncoder::Encode(records,
                                to.getPointerSection()[member.offset].initAs<wire::Records>());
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
  absl::StatusOr<schema::Encoded> Read(std::string_view line, Envelope& envelope,
                                       const Records* records) {
    envelope_ = &envelope;
    given_records_ = records;
    schema::Draft draft;
    RETURN_IF_ERROR(ReadOperation(line, /*inner=*/false, draft.root()));
    if (given_records_ != nullptr && given_records_->size() > 0) {
      return Fail(Error::kInvalid, "records were passed, and no operation lacks its \"records\"");
    }
    return draft.Finish();
  }

 private:
  // An operation is read twice, first for its kind. Only a whole document can be, so one inside an
  // atomic is a document of its own.
  absl::Status ReadOperation(std::string_view text, bool inner, wire::Operation::Builder to) {
    simdjson::ondemand::document document = Iterate(inner ? inner_parser_ : parser_, text);
    ASSIGN_OR_RETURN(const schema::OperationForm* form,
                     FindForm(document.get_object(), inner ? nullptr : envelope_));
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
        if (at == members.size() + envelope.size()) return UnknownMember(name, members, envelope);
      }
      if (!met.Add(at)) return Repeated(name);
      if (IsNull(entry.value())) continue;
      given.Add(at);
      if (at < members.size() && members[at].kind == Kind::kRecords) {
        RETURN_IF_ERROR(ReadRecords(entry.value(), records_));
        SetBatch(members[at], records_, to);
        continue;
      }
      if (at < members.size() && members[at].kind == Kind::kOperations) {
        RETURN_IF_ERROR(ReadInner(entry.value(), to.as<wire::Atomic>()));
        continue;
      }
      const absl::Status read = at < members.size() ? ReadValue(members[at], entry.value(), to)
                                                    : ReadEnvelope(name, entry.value(), *envelope_);
      if (!read.ok()) return InMember(name, read);
    }
    for (size_t at = 0; at < members.size(); ++at) {
      if (!members[at].required || given.Has(at)) continue;
      if (members[at].kind != Kind::kRecords || given_records_ == nullptr)
        return Missing(members[at].name);
      RETURN_IF_ERROR(schema::RecordEncoder::Check(*given_records_));
      SetBatch(members[at], *std::exchange(given_records_, nullptr), to);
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

  simdjson::ondemand::parser parser_;
  simdjson::ondemand::parser inner_parser_;
  Records records_;  // A member, so that its memory is reused between lines.

  // For the line that is being read.
  Envelope* envelope_ = nullptr;
  const Records* given_records_ = nullptr;  // Null once an operation has taken them.
};

OperationReader::OperationReader() : parser_(std::make_unique<Parser>()) {}

OperationReader::~OperationReader() = default;

absl::StatusOr<schema::Encoded> OperationReader::Read(std::string_view line, Envelope& envelope,
                                                      const Records* records) {
  envelope = {};
  absl::StatusOr<schema::Encoded> encoded;
  try {
    encoded = parser_->Read(line, envelope, records);
  } catch (const simdjson::simdjson_error& error) {
    encoded = Malformed(error.error());
  }
  return encoded.ok() || !envelope.verb.empty() ? std::move(encoded)
                                                : Diagnose(line, encoded.status());
}

}  // namespace epochal::json
