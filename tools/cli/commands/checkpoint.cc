#include "base/errors.h"
#include "base/text.h"
#include "tools/cli/command.h"
#include "tools/cli/render/terminal.h"
#include "tools/cli/stores.h"
#include "tools/json/write/writer.h"

namespace epochal::cli {
namespace {

class Checkpoint : public Command {
 public:
  Usage Describe() override {
    return {
        "checkpoint",
        "Write an image, so that the next restart replays nothing",
        "epochal checkpoint meta --trim",
        {StoreArgument(),
         {"--trim", &trim_,
          "Keep only two images and the journal since the older, or on etcd since the new bundle"},
         TakeOverFlag(),
         JsonFlag()}};
  }

  absl::StatusOr<Exit> Run(Output& out) override {
    // Without a recorded limit nothing is deleted unless asked: the store may be that of an older
    // release, which records none, and its host may keep more history than the default.
    replay::Environment environment{.defaults = {.history_bytes = UINT64_MAX}};
    if (trim_) environment.overrides.history_bytes = 0;
    ASSIGN_OR_RETURN(const StorePlace store, LocateStore(path()));
    ASSIGN_OR_RETURN(const auto engine,
                     OpenToWrite(store, {.auto_checkpoint = false}, take_over(), environment));
    if (trim_)
      RETURN_IF_ERROR(engine->checkpointer().Trim());  // First, since the disk may be full.
    std::optional<Activity> activity("writing the image");
    ASSIGN_OR_RETURN(const uint64_t index, engine->Checkpoint());
    activity.reset();
    const std::string image = replay::ImagePath(store.directory, index);
    ASSIGN_OR_RETURN(const uint64_t bytes, journal::FileSize(engine->disk(), image));
    ASSIGN_OR_RETURN(const auto survey,
                     replay::SurveyStore(engine->disk(), store.directory, store.remote.get()));
    RETURN_IF_ERROR(engine->Close());
    if (trim_ && store.remote != nullptr && survey.earliest_index() < index) {
      Complain(
          "warning: the journal in etcd is trimmed only up to a bundle, and this replica has no "
          "archive");
    }
    if (json()) {
      json::Writer writer(out);
      writer.Line([&] {
        writer.Name("index").Number(index);
        writer.Name("image").Text(image);
        writer.Name("bytes").Number(bytes);
        writer.Name("earliestIndex").Number(survey.earliest_index());
      });
    } else {
      out.Print("wrote {} ({})\n", Printable(image), Bytes(bytes));
      if (trim_) out.Print("the history now starts at index {}\n", survey.earliest_index());
    }
    return Exit::kDone;
  }

 private:
  bool trim_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeCheckpoint() { return std::make_unique<Checkpoint>(); }

}  // namespace epochal::cli
