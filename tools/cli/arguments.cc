// The only file that includes CLI11, which is slow to compile.
#include "tools/cli/arguments.h"

#include <charconv>

#include <CLI/CLI.hpp>

#include "epochal/limits.h"
#include "schema/fail.h"
#include "schema/text.h"

namespace epochal::cli {
namespace {

// CLI11 would also take -1, and 010 for 8.
uint64_t ParseNumber(const std::string& option, const std::string& text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number > kMaxNumber) {
    throw CLI::ValidationError(option,
                               "expected a whole number from 0 to 2^62, not " + Quote(text));
  }
  return number;
}

void Add(const Argument& argument, CLI::App& app) {
  if (bool* const* flag = std::get_if<bool*>(&argument.target)) {
    app.add_flag(argument.name, **flag, argument.help);
    return;
  }
  const auto set = [argument](const std::string& text) {
    if (auto* const* number = std::get_if<std::optional<uint64_t>*>(&argument.target)) {
      **number = ParseNumber(argument.name, text);
    } else if (auto* const* optional = std::get_if<std::optional<std::string>*>(&argument.target)) {
      **optional = text;
    } else {
      *std::get<std::string*>(argument.target) = text;
    }
  };
  app.add_option_function<std::string>(argument.name, set, argument.help)
      ->type_name(argument.value_name)
      ->required(std::holds_alternative<std::string*>(argument.target));
}

absl::Status UsageError(const CLI::App& app, const CLI::ParseError& error,
                        std::span<const std::string_view> names) {
  if (!app.get_subcommands().empty()) {
    return Fail(Error::kInvalid, "{}. See `epochal {} --help`", error.what(),
                app.get_subcommands().front()->get_name());
  }
  const std::vector<std::string> extra = app.remaining();
  if (extra.empty()) return Fail(Error::kInvalid, "name a command. See `epochal --help`");
  return Fail(Error::kInvalid, "no command {}{}. See `epochal --help`", Quote(extra.front()),
              Suggest(extra.front(), names));
}

}  // namespace

absl::StatusOr<Command*> ParseArguments(std::span<const std::unique_ptr<Command>> commands,
                                        int argc, const char* const* argv, json::Output& out) {
  CLI::App app("A journaled metadata state machine for analytical databases.", "epochal");
  app.set_version_flag("--version",
                       fmt::format("epochal {} (highest level {})", EPOCHAL_VERSION, kNewestLevel),
                       "Print the version and the highest store level");
  app.require_subcommand(1);
  app.footer(
      "Example:\n  epochal demo\n\n"
      "Exit codes: 0 done, 2 wrong usage or refused input, 3 damaged, 4 written by a newer\n"
      "release, 5 I/O failed or another writer holds the store.");
  Command* chosen = nullptr;
  std::vector<std::string_view> names;
  for (const std::unique_ptr<Command>& command : commands) {
    const Usage usage = command->Describe();
    CLI::App* sub = app.add_subcommand(usage.name, usage.summary);
    sub->footer("Example:\n  " + usage.example);
    sub->callback([&chosen, &command] { chosen = command.get(); });
    for (const Argument& argument : usage.arguments) Add(argument, *sub);
    names.push_back(sub->get_name());
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForVersion& version) {
    out.Print("{}\n", version.what());
    return nullptr;
  } catch (const CLI::CallForHelp&) {
    out.Print("{}", app.help());
    return nullptr;
  } catch (const CLI::ParseError& error) {
    return UsageError(app, error, names);
  }
  return chosen;
}

}  // namespace epochal::cli
