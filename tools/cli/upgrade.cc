#include "journal/status_macros.h"
#include "schema/encode.h"
#include "tools/cli/command.h"
#include "tools/cli/stores.h"
#include "tools/json/writer.h"

namespace epochal::cli {
namespace {

class UpgradeCommand : public Command {
 public:
  Usage Describe() override {
    return {"upgrade",
            "Raise a store's level, which older releases may then be unable to open",
            "epochal upgrade meta",
            {StoreArgument(),
             {"--level", &level_, "The level to go to; by default the newest", "N"},
             JsonFlag()}};
  }

  absl::StatusOr<Exit> Run(json::Output& out) override {
    ASSIGN_OR_RETURN(const auto engine, OpenToWrite(path(), {}));
    ASSIGN_OR_RETURN(const Result result,
                     engine->Commit(schema::Encode(Upgrade{LevelOr(level_, kNewestLevel)}), {}));
    ASSIGN_OR_RETURN(const int level, engine->Get(&state::State::level));
    if (json()) {
      json::Writer writer(out);
      writer.Line([&] {
        writer.Name("ok").Bool(true);
        writer.Name("index").Number(IndexOf(result));
        writer.Name("level").Number(level);
      });
    } else {
      out.Print("the store is at level {}, index {}\n", level, IndexOf(result));
    }
    return Exit::kDone;
  }

 private:
  std::optional<uint64_t> level_;
};

}  // namespace

std::unique_ptr<Command> MakeUpgrade() { return std::make_unique<UpgradeCommand>(); }

}  // namespace epochal::cli
