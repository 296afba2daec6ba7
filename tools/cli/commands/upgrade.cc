#include "base/errors.h"
#include "schema/encode.h"
#include "tools/cli/command.h"
#include "tools/cli/stores.h"
#include "tools/json/write/operation_writer.h"

namespace epochal::cli {
namespace {

// Every other writer of an old store is advised to run this command.
void LogWithoutAdvice(Severity severity, std::string_view message) {
  if (!message.ends_with("run `epochal upgrade`")) LogToTerminal(severity, message);
}

class UpgradeCommand : public Command {
 public:
  Usage Describe() override {
    return {"upgrade",
            "Raise a store's level, which older releases may then be unable to open",
            "epochal upgrade meta",
            {StoreArgument(),
             {"--level", &level_, "The level to go to; by default the newest", "N"},
             TakeOverFlag(),
             JsonFlag()}};
  }

  absl::StatusOr<Exit> Run(Output& out) override {
    ASSIGN_OR_RETURN(const StorePlace store, LocateStore(path()));
    ASSIGN_OR_RETURN(const auto engine,
                     OpenToWrite(store, {.logger = LogWithoutAdvice}, take_over()));
    const absl::StatusOr<Result> answer =
        engine->Commit(schema::Encode(Upgrade{LevelOr(level_, kNewestLevel)}), {});
    const absl::StatusOr<int> level = answer.ok() ? engine->Level() : answer.status();
    if (json()) {
      json::Writer writer(out);
      writer.Line([&] {
        json::WriteAnswer(answer, writer);
        if (level.ok()) writer.Name("level").Number(*level);
      });
    }
    RETURN_IF_ERROR(level.status());
    RETURN_IF_ERROR(engine->Close());
    if (!json()) out.Print("the store is at level {}, index {}\n", *level, IndexOf(*answer));
    return Exit::kDone;
  }

 private:
  std::optional<uint64_t> level_;
};

}  // namespace

std::unique_ptr<Command> MakeUpgrade() { return std::make_unique<UpgradeCommand>(); }

}  // namespace epochal::cli
