#include "tools/cli/render/operation_text.h"

#include "base/text.h"
#include "tools/json/write/writer.h"

namespace epochal::cli {
namespace {

using schema::Kind;
using schema::Member;
using Struct = capnp::AnyStruct::Reader;

std::string Summarize(const schema::Form& form, Struct from, size_t records);

constexpr size_t kNamesShown = 3;

std::string SummarizeMap(const Member& map, Struct from) {
  const auto entries = map.Entries(from);
  const Member& name = map.form->members[0];
  const Member& value = map.form->members[1];
  if (entries.size() > kNamesShown || value.kind != Kind::kFreeText) {
    return fmt::format("[{}]", entries.size());
  }
  std::string list;
  for (const Struct entry : entries) {
    list += fmt::format("{}{}:{}", list.empty() ? "" : ",", Quote(name.Text(entry)),
                        Quote(value.Text(entry)));
  }
  return fmt::format("{{{}}}", list);
}

// A long collection is shown as its size.
std::string Summarize(const Member& member, Struct from, size_t records) {
  switch (member.kind) {
    case Kind::kBool:
      return member.Scalar(from) != 0 ? "true" : "false";
    case Kind::kNumber:
      return std::to_string(member.Scalar(from));
    case Kind::kEnum:
      return std::string(member.choices[member.Scalar(from)]);
    case Kind::kOptional:
      return Summarize(member.form->members[0], member.Nested(from), records);
    case Kind::kName:
    case Kind::kFreeText:
      return Quote(member.Text(from));
    case Kind::kNames: {
      const auto names = member.Names(from);
      if (names.size() > kNamesShown) return fmt::format("[{}]", names.size());
      std::string list;
      for (const auto name : names) list += (list.empty() ? "" : ",") + Quote(schema::ViewOf(name));
      return fmt::format("[{}]", list);
    }
    case Kind::kNumeric:
      return json::Format(schema::ValueOf(member.Nested(from).as<wire::Numeric>()));
    case Kind::kStruct:
      return fmt::format("({})", Summarize(*member.form, member.Nested(from), records));
    case Kind::kMap:
      return SummarizeMap(member, from);
    case Kind::kOperations:
      return fmt::format("[{}]", member.Entries(from).size());
    case Kind::kRecords:
      break;
  }
  return fmt::format("[{}]", records);
}

std::string Summarize(const schema::Form& form, Struct from, size_t records) {
  std::string line;
  for (const Member& member : form.members) {
    if (!member.required && member.IsDefault(from)) continue;
    if (!line.empty()) line += ' ';
    line += fmt::format("{}={}", member.name, Summarize(member, from, records));
  }
  return line;
}

}  // namespace

std::string MembersText(const schema::Checked& operation) {
  return Summarize(*operation.form->form, schema::BodyOf(operation.operation),
                   operation.records.size());
}

}  // namespace epochal::cli
