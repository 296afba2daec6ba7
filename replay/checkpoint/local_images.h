// Deciding how much history to keep.
#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include <absl/status/statusor.h>

#include "journal/journal.h"
#include "replay/directory/layout.h"

namespace epochal::replay {

// Recovery needs the newest image, and in case that goes bad a fallback: the sound image before it
// and the journal since. Everything older is history. It starts at an image or at the empty store,
// and the other images in it are spares, which only make `dump --at` quicker.
//
// Any thread may call. Nothing is written but the mark, in place, so a full disk is no obstacle.
class Retention {
 public:
  struct Limits {
    uint64_t bytes = 0;
    std::chrono::seconds age = std::chrono::seconds::max();
  };

  Retention(Disk disk, std::string directory, journal::Appender& journal, Limits limits)
      : disk_(std::move(disk)),
        directory_(std::move(directory)),
        journal_(journal),
        limits_(limits) {}

  // Deletes the history beyond the limits, spares first, and the damaged images that it meets.
  // `sound` is an image that the caller has just written, which need not be checked.
  absl::Status Trim(std::optional<uint64_t> sound = std::nullopt);

  // For a full disk: deletes half of the history, or if none is left, the fallback. Returns how
  // many bytes that freed, which is 0 once the newest image and the journal after it are all there
  // is.
  absl::StatusOr<uint64_t> GiveUpSome();

 private:
  const Disk disk_;
  const std::string directory_;
  journal::Appender& journal_;
  const Limits limits_;
  std::mutex mutex_;  // Lets one thread delete at a time. No lock of the engine is taken under it.
};

}  // namespace epochal::replay
