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
    std::string input;  // Its name, for messages.
    bool json = false;
    bool keep_going = false;
    bool show_progress = false;
  };

  // `index` is where the store stands.
  Committer(replay::Engine& engine, uint64_t index, Output& out, Settings settings);

  // Commits all of the input, or as much as is wanted, closes the store and sums up. An error is
  // one of reading the input.
  absl::StatusOr<Exit> Run(input::TextSource& source);

  // Instead: answers the first line with this error, and sums up.
  Exit Refuse(const absl::Status& why);

 private:
  struct Group {
    std::vector<input::Place> places;
    std::vector<replay::Pending> operations;
    size_t bytes = 0;
  };

  absl::Status Feed(input::TextSource& source);
  Exit Conclude();

  // Both return false once no more lines are wanted. Finish answers all lines so far.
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

  // Belong to the group in flight, while there is one.
  uint64_t index_;
  uint64_t applied_ = 0;
  uint64_t refused_ = 0;
  Exit exit_ = Exit::kDone;

  std::future<bool> in_flight_;  // Last, so that it ends first.
};

}  // namespace epochal::cli
