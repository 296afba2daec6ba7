#include "base/errors.h"
#include "tools/cli/command.h"
#include "tools/cli/committer.h"
#include "tools/cli/stores.h"
#include "tools/input/item_reader.h"

namespace epochal::cli {
namespace {

class Apply : public Command {
 public:
  Usage Describe() override {
    return {"apply",
            "Commit operations: JSON objects, one to a line, pretty-printed or in an array",
            R"(echo '{"op":"createMv","mv":"sales.daily"}' | epochal apply meta --create)",
            {StoreArgument(),
             {"FILE", &file_, "The operations; by default, or as -, stdin"},
             {"--create", &create_, "Create the store if it is missing"},
             {"--keep-going", &keep_going_, "Go on after an operation is refused"},
             {"--if-index", &if_index_, "Apply nothing unless the store is at this index", "N"},
             TakeOverFlag(),
             JsonFlag()}};
  }

  absl::StatusOr<Exit> Run(Output& out) override {
    ASSIGN_OR_RETURN(const auto source, input::TextSource::Open(file_.value_or("-")));
    const bool create = create_ && if_index_.value_or(0) == 0;  // A new store is at index 0.
    ASSIGN_OR_RETURN(const StorePlace store, LocateStore(path()));
    ASSIGN_OR_RETURN(const auto engine,
                     OpenToWrite(store, {.create_if_missing = create}, take_over()));
    ASSIGN_OR_RETURN(const uint64_t index, engine->Index());

    Committer committer(*engine, index, out,
                        {.input = source->name(),
                         .json = json(),
                         .keep_going = keep_going_,
                         .show_progress = !source->is_terminal()});
    // The index cannot change after this check, because this process is the writer.
    if (if_index_ && *if_index_ != index) return committer.Refuse(replay::NotAt(*if_index_, index));
    return committer.Run(*source);
  }

 private:
  std::optional<std::string> file_;
  std::optional<uint64_t> if_index_;
  bool create_ = false;
  bool keep_going_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeApply() { return std::make_unique<Apply>(); }

}  // namespace epochal::cli
