// The commands `golden record` and `golden check`.
#include "tools/inspect/golden.h"

#include "base/text.h"
#include "tools/cli/command.h"
#include "tools/cli/render/terminal.h"
#include "tools/cli/stores.h"
#include "tools/json/write/result_writer.h"

namespace epochal::cli {
namespace {

class GoldenRecord : public Command {
 public:
  Usage Describe() override {
    return {"golden record",
            "Freeze a copy of a store with its expected dump",
            "epochal golden record meta frozen",
            {StoreArgument(), {"OUT", &folder_, "A new folder"}, JsonFlag()}};
  }

  absl::StatusOr<Exit> Run(Output& out) override {
    ASSIGN_OR_RETURN(const StorePath store, LocateStore(path()));
    ASSIGN_OR_RETURN(const std::string folder, replay::CleanPath(folder_));
    const Activity activity("recording");
    ASSIGN_OR_RETURN(const uint64_t index,
                     inspect::RecordGolden(store.directory, store.remote.get(), folder));
    json::Writer writer(out);
    json() ? writer.Line([&] { writer.Name("index").Number(index); })
           : out.Print("froze index {} in {}\n", index, Printable(folder));
    return Exit::kDone;
  }

 private:
  std::string folder_;
};

class GoldenCheck : public Command {
 public:
  Usage Describe() override {
    return {"golden check",
            "Replay frozen stores with this build, and show any difference",
            "epochal golden check frozen",
            {{"OUT", &folders_, "Folders that `golden record` made"}, JsonFlag()}};
  }

  absl::StatusOr<Exit> Run(Output& out) override {
    if (folders_.empty())
      return Fail(Error::kInvalid, "name a folder. See `epochal golden check --help`");
    const Activity activity("checking", /*printing=*/true);
    Exit exit = Exit::kDone;
    for (const std::string& folder : folders_) {
      const auto found = PublicCall([&folder] { return inspect::CheckGolden(folder); });
      if (!found.ok()) Complain(MessageOf(found.status()));
      exit =
          std::max(exit, found.ok() && !found->empty() ? Exit::kDiffers : ExitFor(found.status()));
      if (json()) WriteLine(folder, found, out);
      if (!json() && found.ok()) Print(folder, *found, out);
    }
    return exit;
  }

 private:
  using Lines = std::vector<std::string>;

  static void WriteLine(const std::string& folder, const absl::StatusOr<Lines>& found,
                        Output& out) {
    json::Writer writer(out);
    writer.Line([&] {
      writer.Name("path").Text(folder);
      writer.Name("ok").Bool(found.ok() && found->empty());
      if (found.ok()) return writer.Name("differences").Texts(*found);
      json::WriteError(found.status(), writer);
    });
  }

  static void Print(const std::string& folder, const Lines& found, Output& out) {
    constexpr size_t kShown = 20;
    out.Print("{}: {}\n", Printable(folder),
              found.empty() ? Styled("the same", Style::kGood)
                            : Styled(Count(found.size(), "difference"), Style::kBad));
    for (size_t i = 0; i < std::min(found.size(), kShown); ++i)
      out.Print("  {}\n", Printable(found[i]));
    if (found.size() > kShown)
      out.Print("  and {} more; --json lists all\n", Count(found.size() - kShown));
  }

  std::vector<std::string> folders_;
};

}  // namespace

std::unique_ptr<Command> MakeGoldenRecord() { return std::make_unique<GoldenRecord>(); }
std::unique_ptr<Command> MakeGoldenCheck() { return std::make_unique<GoldenCheck>(); }

}  // namespace epochal::cli
