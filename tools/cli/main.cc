#include <unistd.h>

#include <csignal>

#include "base/boundaries.h"
#include "epochal/range_reader.h"
#include "tools/cli/arguments.h"
#include "tools/cli/render/terminal.h"

namespace epochal::cli {
namespace {

Exit Main(int argc, const char* const* argv) {
  // A file-size limit then fails the write, as a full disk does, instead of ending the process.
  std::signal(SIGXFSZ, SIG_IGN);
  Output out(STDOUT_FILENO);
  std::vector<std::unique_ptr<Command>> commands;
  Command* command = nullptr;
  absl::StatusOr<Exit> exit = PublicCall([&]() -> absl::StatusOr<Exit> {
    commands = AllCommands();
    ASSIGN_OR_RETURN(command, ParseArguments(commands, argc, argv, out));
    return command == nullptr ? Exit::kDone : command->Run(out);
  });
  if (const absl::Status flushed = out.Flush(); exit.ok() && !flushed.ok()) exit = flushed;
  if (exit.ok()) return *exit;
  Complain(MessageOf(exit.status()));
  if (absl::IsDataLoss(exit.status()) && command != nullptr && command->NamesStore())
    Complain(kDamageAdvice);
  if (archive::FaultOf(exit.status()) == archive::Fault::kNoRanges)
    Complain("give --whole to download all of it");
  return ExitFor(exit.status());
}

}  // namespace

std::vector<std::unique_ptr<Command>> AllCommands() {
  std::vector<std::unique_ptr<Command>> commands;
  for (const auto make :
       {MakeInit,         MakeApply,      MakeServe,        MakeFollow,      MakeReplay,
        MakeCheckpoint,   MakeSettings,   MakeDump,         MakeGet,         MakeLog,
        MakeInfo,         MakeDiff,       MakeSnapshots,    MakeExplain,     MakeReport,
        MakeBitmap,       MakeImportRows, MakeImportDoris,  MakeVerify,      MakeRepair,
        MakeExport,       MakeRestore,    MakeSegmentLs,    MakeSegmentCat,  MakeSegmentFetch,
        MakeSegmentEvict, MakeUpgrade,    MakeGoldenRecord, MakeGoldenCheck, MakeReference,
        MakeDemo}) {
    commands.push_back(make());
  }
  return commands;
}

Exit ExitFor(const absl::Status& status) {
  switch (ErrorOf(status)) {
    case Error::kNone:
      return Exit::kDone;
    case Error::kDamaged:
      return Exit::kDamaged;
    case Error::kTooNew:
      return Exit::kTooNew;
    case Error::kIo:
    case Error::kUnknown:
      return Exit::kIo;
    default:
      return Exit::kRefused;
  }
}

}  // namespace epochal::cli

int main(int argc, char** argv) { return static_cast<int>(epochal::cli::Main(argc, argv)); }
