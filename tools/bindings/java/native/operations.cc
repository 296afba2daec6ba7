// Writes the Java class of each operation, and of each struct and enum that one uses, into the
// folder that it is given. All comes from the schema, so Java has no list of its own.
#include "epochal/operations.h"

#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <capnp/schema.h>
#include <fmt/format.h>

#include "schema/form.h"

namespace epochal::java {
namespace {

using schema::Form;
using schema::Kind;
using schema::Member;

// Java has a class for each kind of result, with the same name. A new kind does not compile here.
template <typename Result>
extern const std::string_view kResultName;
#define EPOCHAL_RESULT(Result) \
  template <>                  \
  constexpr std::string_view kResultName<Result> = #Result
EPOCHAL_RESULT(AllCommitted);
EPOCHAL_RESULT(BaseChanged);
EPOCHAL_RESULT(BatchCommitted);
EPOCHAL_RESULT(Committed);
EPOCHAL_RESULT(KeysReleased);
EPOCHAL_RESULT(KeysSwept);
EPOCHAL_RESULT(RecordsAdded);
EPOCHAL_RESULT(RefreshFinished);
EPOCHAL_RESULT(RefreshPlanned);
EPOCHAL_RESULT(SnapshotTaken);

// The alternatives of Operation are in the order of the schema's union.
template <typename... Ops>
auto ResultNames(const std::variant<Ops...>* /*unused*/) {
  return std::array{kResultName<typename Ops::Result>...};
}

std::string ClassName(capnp::Schema type) { return type.getShortDisplayName().cStr(); }

std::string ConstantName(std::string_view camel_case) {
  std::string name;
  for (const char letter : camel_case) {
    if (absl::ascii_isupper(letter)) name += '_';
    name += absl::ascii_toupper(letter);
  }
  return name;
}

capnp::Type TypeOf(capnp::StructSchema owner, const Member& member) {
  return owner.getFieldByName(std::string(member.name)).getType();
}

std::string LevelNote(int level) { return level > 1 ? fmt::format(" Needs level {}.", level) : ""; }

class Generator {
 public:
  void AddOperation(const schema::OperationForm& form, std::string_view result) {
    const capnp::StructSchema type = capnp::Schema::from<wire::Operation>()
                                         .getFieldByName(std::string(form.name))
                                         .getType()
                                         .asStruct();
    const std::string members = Members(type, *form.form, fmt::format("\"{}\"", form.name));
    classes_[ClassName(type)] = fmt::format(
        R"(/** The operation {{@code {name}}}.{level} */
public final class {type} extends Operation<{result}> {{
{members}
  @Override
  {result} result(com.eclipsesource.json.JsonObject answer) {{
    return new {result}(answer);
  }}
}}
)",
        fmt::arg("name", form.name), fmt::arg("level", LevelNote(form.level)),
        fmt::arg("type", ClassName(type)), fmt::arg("result", result),
        fmt::arg("members", members));
  }

  void Write(const std::filesystem::path& folder) const {
    std::filesystem::create_directories(folder);
    for (const auto& [name, text] : classes_) {
      std::ofstream file;
      file.exceptions(std::ios::failbit | std::ios::badbit);
      file.open(folder / (name + ".java"));
      file << "// Generated from operations.capnp.\npackage org.epochal;\n\n" << text << std::flush;
    }
  }

 private:
  // A constructor that takes the required members, and a setter for each other one.
  std::string Members(capnp::StructSchema type, const Form& form, std::string_view to_super) {
    std::vector<std::string> parameters;
    std::vector<std::string> required;
    std::string body;
    std::string setters;
    for (const Member& member : form.members) {
      const std::string parameter =
          fmt::format("{} {}", JavaType(member, TypeOf(type, member), false), member.name);
      const std::string put = fmt::format("    put(\"{0}\", {0});\n", member.name);
      if (member.required) {
        parameters.push_back(parameter);
        required.push_back(fmt::format("{{@code {}}}", member.name));
        body += put;
        continue;
      }
      setters += fmt::format(
          "\n  /** Sets {{@code {0}}}.{1} */\n  public {2} {0}({3}) {{\n{4}    return this;\n  "
          "}}\n",
          member.name, LevelNote(member.level), ClassName(type), parameter, put);
    }
    return fmt::format("  /** Takes {}. */\n  public {}({}) {{\n    super({});\n{}  }}\n{}",
                       required.empty() ? "no member" : absl::StrJoin(required, ", "),
                       ClassName(type), absl::StrJoin(parameters, ", "), to_super, body, setters);
  }

  std::string JavaType(const Member& member, capnp::Type type, bool boxed) {
    switch (member.kind) {
      case Kind::kBool:
        return boxed ? "Boolean" : "boolean";
      case Kind::kNumber:
        if (member.bits > 32) return boxed ? "Long" : "long";
        return boxed ? "Integer" : "int";
      case Kind::kEnum:
        return AddEnum(ClassName(type.asEnum()), member);
      case Kind::kOptional:
        return JavaTypeIn(type.asStruct(), member.form->members[0], boxed);
      case Kind::kName:
      case Kind::kFreeText:
        return "String";
      case Kind::kNames:
        return "java.util.Collection<String>";
      case Kind::kNumeric:
        return "Number";
      case Kind::kStruct:
        return AddStruct(type.asStruct(), *member.form);
      case Kind::kMap:
        return fmt::format(
            "java.util.Map<String, ? extends {}>",
            JavaTypeIn(type.asList().getStructElementType(), member.form->members[1], true));
      case Kind::kRecords:
        return "Records";
      case Kind::kOperations:
        break;
    }
    return "java.util.List<? extends Operation<?>>";
  }

  std::string JavaTypeIn(capnp::StructSchema owner, const Member& member, bool boxed) {
    return JavaType(member, TypeOf(owner, member), boxed);
  }

  std::string AddEnum(const std::string& name, const Member& member) {
    std::string constants;
    for (const std::string_view choice : member.choices)
      constants += fmt::format("  /** {{@code {}}}. */\n  {},\n", choice, ConstantName(choice));
    classes_[name] =
        fmt::format("/** A choice in an operation. */\npublic enum {} {{\n{}}}\n", name, constants);
    return name;
  }

  std::string AddStruct(capnp::StructSchema type, const Form& form) {
    const std::string members = Members(type, form, "");
    classes_[ClassName(type)] = fmt::format(
        "/** A part of an operation. */\npublic final class {} extends Struct {{\n{}}}\n",
        ClassName(type), members);
    return ClassName(type);
  }

  std::map<std::string, std::string> classes_;
};

}  // namespace
}  // namespace epochal::java

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("give the folder for the classes");
  const auto results = epochal::java::ResultNames(static_cast<epochal::Operation*>(nullptr));
  epochal::java::Generator generator;
  for (const auto& form : epochal::schema::OperationForms())
    generator.AddOperation(form, results.at(form.which - 1));
  generator.Write(argv[1]);
  return 0;
} catch (const std::exception& failure) {
  std::cerr << argv[0] << ": " << failure.what() << "\n";
  return 1;
}
