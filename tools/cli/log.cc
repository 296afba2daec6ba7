#include "journal/status_macros.h"
#include "replay/history.h"
#include "schema/fail.h"
#include "schema/text.h"
#include "tools/cli/command.h"
#include "tools/cli/table.h"
#include "tools/json/operation_writer.h"

namespace epochal::cli {
namespace {

using schema::Kind;
using schema::Member;
using Struct = capnp::AnyStruct::Reader;

// The members on one line, with collections as their sizes.
void Summarize(const schema::Form& form, Struct from, size_t records, std::string& out) {
  for (const Member& member : form.members) {
    if (!member.required && member.IsDefault(from)) continue;
    if (!out.empty() && out.back() != '(') out += ' ';
    out += fmt::format("{}=", member.name);
    switch (member.kind) {
      case Kind::kBool:
        out += member.Scalar(from) != 0 ? "true" : "false";
        break;
      case Kind::kNumber:
        out += std::to_string(member.Scalar(from));
        break;
      case Kind::kEnum:
        out += member.choices[member.Scalar(from)];
        break;
      case Kind::kOptionalNumber:
        out += std::to_string(member.Pointer(from).getAs<wire::Number>().getValue());
        break;
      case Kind::kName:
      case Kind::kFreeText:
        out += Quote(member.Text(from));
        break;
      case Kind::kStruct:
        out += '(';
        Summarize(*member.form, member.Pointer(from).getAs<capnp::AnyStruct>(), records, out);
        out += ')';
        break;
      case Kind::kMap:
        out += fmt::format("[{}]", member.Entries(from).size());
        break;
      case Kind::kRecords:
        out += fmt::format("[{}]", records);
        break;
    }
  }
}

class Log : public Command {
 public:
  Usage Describe() override {
    return {"log",
            "Show the operations in the journal; with --json, as `apply` reads them",
            "epochal log meta --from 100 --to 120",
            {StoreArgument(),
             {"--from", &from_, "The first index; by default the earliest that is kept", "N"},
             {"--to", &to_, "The last index", "N"},
             JsonFlag()}};
  }

  absl::StatusOr<Exit> Run(json::Output& out) override {
    if (from_ && to_ && *from_ > *to_) return Fail(Error::kInvalid, "--from is after --to");
    ASSIGN_OR_RETURN(const std::string directory, replay::CleanPath(path()));
    Activity activity("reading", /*printing=*/true);
    Table table(out, {">index", "time (UTC)", "operation", "members"});
    json::Writer writer(out);
    const auto show = [&](const journal::Record& record, const schema::Checked& operation) {
      activity.Reached(record.index, to_.value_or(0));
      if (json()) {
        return writer.Line([&] {
          writer.Name("index").Number(record.index);
          writer.Name("time").Number(record.time);
          json::WriteMembers(operation, writer);
        });
      }
      std::string members;
      Summarize(*operation.form->form, schema::BodyOf(operation.operation),
                operation.records.size(), members);
      table.Add({std::to_string(record.index), Time(record.time), std::string(operation.form->name),
                 members});
    };
    RETURN_IF_ERROR(replay::ReadHistory(journal::FileSystem::Posix(), directory, from_, to_, show));
    return Exit::kDone;
  }

 private:
  std::optional<uint64_t> from_;
  std::optional<uint64_t> to_;
};

}  // namespace

std::unique_ptr<Command> MakeLog() { return std::make_unique<Log>(); }

}  // namespace epochal::cli
