// Reading a store's operations without applying them. It works beside a writer.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <absl/status/status.h>

#include "replay/directory/layout.h"
#include "replay/recovery/replayer.h"

namespace epochal::replay {

class History {
 public:
  // From one index to another, by default all that are kept.
  History(const Disk& disk, std::string directory, std::optional<uint64_t> from,
          std::optional<uint64_t> to, Remote* remote = nullptr);

  // Visits the operations that there are by now and that no earlier call has. Those before any
  // damage, or before the work of a newer release, are visited before the error.
  absl::Status Read(const Visitor& visit);

  bool done() const { return after_ && *after_ >= last_; }

 private:
  absl::Status Visit(const journal::Chunk& chunk, const Visitor& visit);

  const Disk disk_;
  const std::string directory_;
  Remote* const remote_;
  std::optional<uint64_t> after_;
  const uint64_t last_;
  std::optional<journal::End> end_;
};

}  // namespace epochal::replay
