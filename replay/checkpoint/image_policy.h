#pragma once

#include <chrono>

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include "epochal/error.h"
#include "replay/image/header.h"
#include "replay/recovery/remote.h"
#include "state/state.h"

namespace epochal::replay {

// A copy of the state, taken between two frames of the journal, from which an image is written.
struct Cut {
  state::State state{};
  ImageHeader header{};
  std::chrono::steady_clock::time_point began{};
  bool as_writer = false;     // It was taken by the one who writes the journal.
  bool automatic = false;     // Nobody has asked for it.
  uint64_t run_bytes = 0;     // Of the state's runs.
  uint64_t work = 0;          // Sequencer::work at that moment.
  bool drop_history = false;  // Whatever the limits, keep only what a recovery needs.
};

// What becomes of a store's images and its history: LocalImages for a journal in files, and
// etcd::ImagePublisher for one on etcd. Any thread may call.
class ImagePolicy {
 public:
  virtual ~ImagePolicy() = default;

  // Told of each image once it is durable in the store's directory.
  virtual absl::Status Saved(Cut cut) = 0;

  // Deletes all the history that can go without a new image.
  virtual absl::Status DropHistory() { return absl::OkStatus(); }

  virtual Remote* remote_journal() const { return nullptr; }  // Null for a journal in files.

  // Runs `attempt`, and again after giving up some history for as long as the disk is full.
  absl::Status WithRoom(absl::FunctionRef<absl::Status()> attempt) {
    absl::Status status = attempt();
    while (ReasonOf(status) == Reason::kDiskFull && GiveUpHistory()) status = attempt();
    return status;
  }

 private:
  // Returns whether that has freed any room.
  virtual bool GiveUpHistory() { return false; }
};

}  // namespace epochal::replay
