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

std::string Summarize(const schema::Form& form, Struct from, size_t records);

// A long collection is shown as its size.
std::string Summarize(const Member& member, Struct from, size_t records) {
  constexpr size_t kNamesShown = 3;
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
      const std::string members = Summarize(
          *operation.form->form, schema::BodyOf(operation.operation), operation.records.size());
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
