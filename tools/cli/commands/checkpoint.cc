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
    ASSIGN_OR_RETURN(const StorePath store, LocateStore(path()));
    const auto live = ConnectToWriter(store.directory);
    const protocol::Answer answer = live == nullptr ? OpenAndWrite(store) : AskToWrite(*live);
    const uint64_t index = answer.index;
    const std::string image = replay::ImagePath(store.directory, index);
    uint64_t bytes = 0;
    uint64_t earliest_index = 0;
    RETURN_IF_ERROR(ReadMembers(answer, [&](const json::Node& members) {
      bytes = members["bytes"].Number();
      earliest_index = members["earliestIndex"].Number();
    }));
    if (trim_ && store.remote != nullptr && earliest_index < index) {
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
        writer.Name("earliestIndex").Number(earliest_index);
      });
    } else {
      out.Print("wrote {} ({})\n", Printable(image), Bytes(bytes));
      if (trim_) out.Print("the history now starts at index {}\n", earliest_index);
    }
    return Exit::kDone;
  }

 private:
  protocol::Answer AskToWrite(protocol::Client& live) const {
    if (!live.greeting().status.ok()) return live.greeting();
    const Activity activity("writing the image");
    return live.Ask(fmt::format(R"({{"do":"checkpoint","trim":{}}})", trim_));
  }

  protocol::Answer OpenAndWrite(const StorePath& store) const {
    // Without a recorded limit nothing is deleted unless asked: the store may be that of an older
    // release, which records none, and its host may keep more history than the default.
    const auto engine = OpenToWrite(store, {.auto_checkpoint = false}, take_over(),
                                    {.defaults = {.history_bytes = UINT64_MAX}});
    if (!engine.ok()) return {engine.status()};
    const Activity activity("writing the image");
    (*engine)->upkeep().Merge(UINT64_MAX).IgnoreError();  // It reports itself, and loses nothing.
    protocol::Answer answer = protocol::AnswerCheckpoint(**engine, trim_);
    if (answer.status.ok()) answer.status = (*engine)->Close();
    return answer;
  }

  bool trim_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeCheckpoint() { return std::make_unique<Checkpoint>(); }

}  // namespace epochal::cli
