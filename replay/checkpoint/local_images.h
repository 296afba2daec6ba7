// How much history a store in files keeps.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include <absl/status/statusor.h>

#include "base/mutex.h"
#include "epochal/options.h"
#include "journal/journal.h"
#include "replay/checkpoint/image_policy.h"
#include "replay/directory/layout.h"
#include "replay/runs/run_folder.h"

namespace epochal::replay {

// Recovery needs the newest image, and in case that goes bad a fallback: the sound image before it
// and the journal since. Everything older is history. It starts at an image or at the empty store,
// and the other images in it are spares, which only make `dump --at` quicker. The runs that
// only those images name count as history too.
//
// Any thread may call. Nothing is written but the mark, in place, so a full disk is no obstacle.
class LocalImages : public ImagePolicy {
 public:
  struct Limits {
    uint64_t bytes = 0;
    std::chrono::seconds age = std::chrono::seconds::max();
  };

  LocalImages(Disk disk, std::string directory, journal::Appender& journal,
              std::shared_ptr<RunFolder> runs, Limits limits, Logger logger)
      : disk_(std::move(disk)),
        directory_(std::move(directory)),
        journal_(journal),
        runs_(std::move(runs)),
        limits_(limits),
        logger_(std::move(logger)) {}

  // Both delete history, spares first, and the damaged images that they meet.
  absl::Status Saved(Cut cut) override;
  absl::Status DropHistory() override { return Trim(std::nullopt, 0); }

 private:
  // `sound` is an image that has just been written, and need not be checked.
  absl::Status Trim(std::optional<uint64_t> sound, uint64_t history_bytes);

  // Deletes half of the history, or if none is left, the fallback. Nothing is freed once the newest
  // image and the journal after it are all there is.
  bool GiveUpHistory() override;
  absl::StatusOr<uint64_t> FreeSomeBytes();

  const Disk disk_;
  const std::string directory_;
  journal::Appender& journal_;
  const std::shared_ptr<RunFolder> runs_;
  const Limits limits_;
  const Logger logger_;
  Mutex mutex_;  // Lets one thread delete at a time. No lock of the engine is taken under it.
};

}  // namespace epochal::replay
