#include "journal/status_macros.h"
#include "schema/text.h"
#include "tools/cli/command.h"
#include "tools/cli/stores.h"
#include "tools/json/writer.h"

namespace epochal::cli {
namespace {

class Init : public Command {
 public:
  Usage Describe() override {
    return {"init",
            "Create an empty store",
            "epochal init meta",
            {StoreArgument(),
             {"--level", &level_, "The store's level; by default the newest", "N"},
             JsonFlag()}};
  }

  absl::StatusOr<Exit> Run(json::Output& out) override {
    const int level = LevelOr(level_, kNewestLevel);
    ASSIGN_OR_RETURN(const auto engine,
                     OpenToWrite(path(), {.level = level}, replay::Engine::Mode::kCreate));
    RETURN_IF_ERROR(engine->Close());
    if (json()) {
      json::Writer writer(out);
      writer.Line([&] {
        writer.Name("index").Number(0);
        writer.Name("level").Number(level);
      });
    } else {
      out.Print("created {} at level {}\n", Printable(path()), level);
    }
    return Exit::kDone;
  }

 private:
  std::optional<uint64_t> level_;
};

}  // namespace

std::unique_ptr<Command> MakeInit() { return std::make_unique<Init>(); }

}  // namespace epochal::cli
