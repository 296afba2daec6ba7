#include "base/errors.h"
#include "tools/cli/applying.h"
#include "tools/cli/command.h"
#include "tools/cli/stores.h"

namespace epochal::cli {
namespace {

class Apply : public Command {
 public:
  Usage Describe() override {
    return {"apply",
            "Commit operations, and answer reads: JSON objects, one to a line, pretty-printed or "
            "in an array",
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
    ASSIGN_OR_RETURN(const StorePath store, LocateStore(path()));
    const ApplyFlags flags{json(), keep_going_, if_index_};
    if (const auto writer = ConnectToWriter(store.directory, flags.ToHello()))
      return ApplyTo(*writer, *source, flags, out);
    const bool create = create_ && if_index_.value_or(0) == 0;  // A new store is at index 0.
    ASSIGN_OR_RETURN(const auto engine,
                     OpenToWrite(store, {.create_if_missing = create}, take_over()));
    return ApplyTo(*engine, *source, flags, out);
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
