#pragma once

#include <cstdint>
#include <future>
#include <optional>
#include <string>
#include <vector>

#include "replay/engine/engine.h"
#include "tools/cli/command.h"
#include "tools/cli/render/terminal.h"
#include "tools/input/item_reader.h"

namespace epochal::cli {

// Commits the lines of `epochal apply` in groups and answers them, on a second thread while the
// caller reads the next group.
class Committer {
 public:
  struct Settings {
    std::string input;  // The input's name, for messages.
    bool json = false;
    bool keep_going = false;
    bool show_progress = false;
  };

  // `index` is the store's current index.
  Committer(replay::Engine& engine, uint64_t index, Output& out, Settings settings);

  // Commits the input until it ends or a failure stops it, closes the store and prints a summary.
  // Returns an error only if the input cannot be read.
  absl::StatusOr<Exit> Run(input::TextSource& source);

  // An alternative to Run: answers the first line with this error, and prints the summary.
  Exit Refuse(const absl::Status& why);

 private:
  struct Group {
    std::vector<input::Place> places;
    std::vector<replay::Pending> operations;
    size_t bytes = 0;
  };

  absl::Status Feed(input::TextSource& source);
  Exit Conclude();

  // Add and Finish return false once no more lines are wanted. Finish answers all lines so far.
  bool Add(input::Place place, replay::Pending operation);
  bool Finish();

  bool WaitForGroup();
  bool Commit(Group group);
  void Answer(input::Place place, const absl::StatusOr<Result>& answer);

  replay::Engine& engine_;
  Output& out_;
  const Settings settings_;
  std::optional<Activity> activity_;
  Group filling_;
  bool go_on_ = true;

  // While a group is in flight, only its thread may use the members from index_ to exit_.
  uint64_t index_;
  uint64_t applied_ = 0;
  uint64_t refused_ = 0;
  Exit exit_ = Exit::kDone;

  std::future<bool> in_flight_;  // Declared last, so that its destructor waits first.
};

}  // namespace epochal::cli
