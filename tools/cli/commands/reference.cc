// The man page and bash's completion, generated from each command's Usage.
#include <map>

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "base/errors.h"
#include "tools/cli/arguments.h"
#include "tools/cli/command.h"

namespace epochal::cli {
namespace {

std::string Roff(const std::string& text) {
  return "\\&" +
         absl::StrReplaceAll(
             text, {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}, {"\n  ", "\n"}});
}

std::string Synopsis(const Usage& usage) {
  std::string line = "epochal " + usage.name;
  for (const Argument& argument : usage.arguments) {
    const bool option = argument.name.starts_with('-');
    std::string word = argument.name.substr(0, argument.name.find(','));
    if (option && !argument.value_name.empty()) word += " " + argument.value_name;
    if (argument.several ||
        (!option && std::holds_alternative<std::vector<std::string>*>(argument.target)))
      word += "...";
    line += std::holds_alternative<std::string*>(argument.target) ? " " + word : " [" + word + "]";
  }
  return line;
}

void WriteManPage(const std::vector<Usage>& usages, Output& out) {
  out.Print(R"(.TH EPOCHAL 1 "" "epochal {}"
.ad l
.nh
.SH NAME
epochal \- a journaled metadata state machine for analytical databases
.SH SYNOPSIS
.B epochal
.I COMMAND
.RI [ ARGUMENT ...]
.SH DESCRIPTION
A store keeps which partitions of materialized views must be rebuilt, and which row is current for
each key of upsert tables. Results go to stdout, and errors and progress to stderr.
.PP
Every command takes \fB\-\-help\fR. \fBepochal \-\-version\fR also gives the highest store level.
.SH COMMANDS
)",
            ReleaseNumber());
  for (const Usage& usage : usages) {
    out.Print(".SS {}\n{}\n.PP\n{}.\n", Roff(usage.name), Roff(Synopsis(usage)),
              Roff(usage.summary));
    for (const Argument& argument : usage.arguments) {
      out.Print(".TP\n\\fB{}\\fR {}\n{}\n", Roff(argument.name), Roff(argument.value_name),
                Roff(argument.help));
    }
    out.Print(".PP\nFor example:\n.PP\n.EX\n{}\n.EE\n", Roff(usage.example));
  }
  out.Print(R"(.SH EXIT STATUS
{}
.SH ENVIRONMENT
.TP
.B NO_COLOR
Turns colour off.
.TP
.BR XDG_CACHE_HOME ", " TMPDIR
Where the caches of segment files are, and where temporary files go.
.TP
.B EPOCHAL_ETCD_PASSWORD
The password of etcd's user.
.TP
.B EPOCHAL_ETCD_LEASE
The seconds after which a silent writer on etcd counts as gone. By default 5.
.TP
.BR AWS_ACCESS_KEY_ID ", " AWS_SECRET_ACCESS_KEY ", " AWS_REGION ", " AWS_ENDPOINT_URL
How to reach S3. The manual's archive.md has the rest.
.SH SEE ALSO
The manual, in share/doc/epochal/docs under the prefix that this page is installed in.
)",
            kExitCodes);
}

void WriteCompletion(const std::vector<Usage>& usages, Output& out) {
  // Completions, keyed by the words that precede them.
  std::map<std::string, std::string> words = {{"", " --version"}};
  for (const Usage& usage : usages) {
    const std::pair<std::string, std::string> name = absl::StrSplit(usage.name, ' ');
    if (!words.contains(name.first)) words[""] += " " + name.first;
    if (!name.second.empty()) words[name.first] += " " + name.second;
    for (const Argument& argument : usage.arguments) {
      words[usage.name] += argument.name.starts_with('-')
                               ? " " + absl::StrReplaceAll(argument.name, {{",", " "}})
                               : "";
    }
  }
  out.Print(
      "_epochal() {{\n  local before=\"${{COMP_WORDS[*]:1:COMP_CWORD-1}} \" words\n  case "
      "${{before# }} in\n");
  // Reverse order, so that "segment ls" matches before "segment", and the empty command last.
  for (auto at = words.rbegin(); at != words.rend(); ++at) {
    out.Print("    '{}'{}) words='--help{}' ;;\n", at->first, at->first.empty() ? "" : "\\ *",
              at->second);
  }
  out.Print("  esac\n  case $before in\n");
  for (const Usage& usage : usages) {
    for (const Argument& argument : usage.arguments) {
      if (argument.value_name.find('|') == std::string::npos) continue;
      out.Print("    *'{} ') words='{}' ;;\n",
                argument.name.starts_with('-') ? argument.name : usage.name,
                absl::StrReplaceAll(argument.value_name, {{"|", " "}}));
    }
  }
  out.Print(R"(  esac
  local word=${{COMP_WORDS[COMP_CWORD]}} each
  COMPREPLY=()
  for each in $words; do
    # Options only after a dash, so that files are offered otherwise.
    [[ $each == "$word"* && ($each != -* || $word == -*) ]] && COMPREPLY+=("$each")
  done
  return 0
}}
complete -o default -F _epochal epochal
)");
}

class Reference : public Command {
 public:
  Usage Describe() override {
    return {"reference",
            "Print the man page, or the completion for bash",
            "source <(epochal reference bash)",
            {{"FORMAT", &format_, "man or bash", "man|bash"}}};
  }

  absl::StatusOr<Exit> Run(Output& out) override {
    if (format_ != "man" && format_ != "bash")
      return Fail(Error::kInvalid, "the format is man or bash");
    const auto commands = AllCommands();
    std::vector<Usage> usages;
    usages.reserve(commands.size());
    for (const auto& command : commands) usages.push_back(command->Describe());
    (format_ == "man" ? WriteManPage : WriteCompletion)(usages, out);
    return Exit::kDone;
  }

 private:
  std::string format_;
};

}  // namespace

std::unique_ptr<Command> MakeReference() { return std::make_unique<Reference>(); }

}  // namespace epochal::cli
