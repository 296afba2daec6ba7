#include "tools/json/operation_writer.h"

#include "schema/fail.h"
#include "tools/json/state_writer.h"

namespace epochal::json {
namespace {

using schema::Kind;
using schema::Member;
using Struct = capnp::AnyStruct::Reader;

void WriteRecords(const schema::RecordBatch& records, Writer& out) {
  for (size_t i = 0; i < records.size(); ++i) {
    out.Object([&] {
      out.KeyMember(records.key(i));
      out.Name("value").Comparison(schema::ValueOf(records.type(), records.value(i)));
      if (records.deleted(i)) out.Name("delete").Bool(true);
      if (const auto doc = records.named_doc(i)) out.Name("doc").Number(*doc);
    });
  }
}

class FormWriter {
 public:
  FormWriter(const schema::RecordBatch& records, Writer& out) : records_(records), out_(out) {}

  void Members(const schema::Form& form, Struct from) {
    for (const Member& member : form.members) {
      if (!member.required && member.IsDefault(from)) continue;
      out_.Name(member.name);
      Value(member, from);
    }
  }

 private:
  void Value(const Member& member, Struct from) {
    switch (member.kind) {
      case Kind::kBool:
        return out_.Bool(member.Scalar(from) != 0);
      case Kind::kNumber:
        return out_.Number(member.Scalar(from));
      case Kind::kEnum:
        return out_.Text(member.choices[member.Scalar(from)]);
      case Kind::kOptionalNumber:
        return out_.Number(member.Pointer(from).getAs<wire::Number>().getValue());
      case Kind::kName:
      case Kind::kFreeText:
        return out_.Text(member.Text(from));
      case Kind::kStruct:
        return out_.Object(
            [&] { Members(*member.form, member.Pointer(from).getAs<capnp::AnyStruct>()); });
      case Kind::kMap:
        return out_.Object([&] { Entries(member, from); });
      case Kind::kRecords:
        return out_.Array([&] { WriteRecords(records_, out_); });
    }
  }

  void Entries(const Member& map, Struct from) {
    for (const Struct entry : map.Entries(from)) {
      out_.Name(map.form->members[0].Text(entry));
      Value(map.form->members[1], entry);
    }
  }

  const schema::RecordBatch& records_;
  Writer& out_;
};

}  // namespace

void WriteMembers(const schema::Checked& operation, Writer& out) {
  out.Name("op").Text(operation.form->name);
  FormWriter(operation.records, out)
      .Members(*operation.form->form, schema::BodyOf(operation.operation));
}

void WriteMembers(const Result& result, Writer& out) {
  out.Name("index").Number(IndexOf(result));
  if (const auto* added = std::get_if<RecordsAdded>(&result)) {
    out.Name("outOfOrder").Number(added->out_of_order);
  } else if (const auto* released = std::get_if<KeysReleased>(&result)) {
    out.Name("removed").Number(released->removed);
    out.Name("reverted").Number(released->reverted);
  } else if (const auto* taken = std::get_if<SnapshotTaken>(&result)) {
    WriteReport(*taken->snapshot, out.Name("snapshot"));
  }
}

void WriteAnswer(const absl::StatusOr<Result>& answer, Writer& out) {
  out.Name("ok").Bool(answer.ok());
  if (answer.ok()) return WriteMembers(*answer, out);
  out.Name("error").Text(ErrorName(ErrorOf(answer.status())));
  out.Name("message").Text(MessageOf(answer.status()));
}

}  // namespace epochal::json
