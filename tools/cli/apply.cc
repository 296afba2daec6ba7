#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "journal/status_macros.h"
#include "tools/cli/command.h"
#include "tools/cli/committer.h"
#include "tools/cli/stores.h"
#include "tools/json/line_reader.h"
#include "tools/json/operation_reader.h"

namespace epochal::cli {
namespace {

using Event = json::LineReader::Event;

// The descriptor lasts as long as the process.
absl::StatusOr<int> OpenInput(const std::string& path) {
  const int fd = path == "-" ? STDIN_FILENO : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  struct stat info {};
  if (fd < 0 || fstat(fd, &info) != 0) return journal::IoError("open", path, errno);
  if (S_ISDIR(info.st_mode)) {
    return Fail(Error::kInvalid, "{} is a directory; the store comes first, then the file", path);
  }
  return fd;
}

absl::Status Feed(json::LineReader& lines, const replay::Engine& engine, Committer& committer) {
  json::OperationReader reader;
  for (bool go_on = true; go_on;) {
    ASSIGN_OR_RETURN(const Event event, lines.Next());
    if (event == Event::kEnd) break;
    if (event == Event::kLine) {
      go_on = committer.Add(lines.number(), engine.Prepare(reader.Read(lines.line())));
      continue;
    }
    if (event == Event::kTooLong) {
      committer.Add(
          lines.number(),
          engine.Prepare(Fail(Error::kLimit, "the line is longer than the limit of {} MiB",
                              json::kMaxLineBytes >> 20)));
    }
    go_on = committer.Finish();  // There may be no more input for a long time.
  }
  return absl::OkStatus();
}

class Apply : public Command {
 public:
  Usage Describe() override {
    return {"apply",
            "Commit operations, one JSON object per line",
            R"(echo '{"op":"createMv","mv":"sales.daily"}' | epochal apply meta --create)",
            {StoreArgument(),
             {"FILE", &file_, "The operations; by default, or as -, stdin"},
             {"--create", &create_, "Create the store if it is missing"},
             {"--keep-going", &keep_going_, "Go on after an operation is refused"},
             {"--if-index", &if_index_, "Apply nothing unless the store is at this index", "N"},
             JsonFlag()}};
  }

  absl::StatusOr<Exit> Run(json::Output& out) override {
    const std::string file = file_.value_or("-");
    const std::string name = file == "-" ? "stdin" : file;
    ASSIGN_OR_RETURN(const int fd, OpenInput(file));
    const bool create = create_ && if_index_.value_or(0) == 0;  // A new store is at index 0.
    ASSIGN_OR_RETURN(const auto engine, OpenToWrite(path(), {.create_if_missing = create}));
    ASSIGN_OR_RETURN(const uint64_t index, engine->Get(&state::State::index));

    Committer committer(*engine, index, out,
                        {.input = name,
                         .json = json(),
                         .keep_going = keep_going_,
                         .show_progress = isatty(fd) == 0});
    absl::Status read;
    if (if_index_.value_or(index) == index) {  // The writer's lock keeps it there.
      json::LineReader lines(fd, name);
      read = Feed(lines, *engine, committer);
    } else {
      committer.Add(1, engine->Prepare(replay::NotAt(*if_index_, index)));
    }
    const Exit exit = committer.Conclude();
    RETURN_IF_ERROR(read);
    return exit;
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
