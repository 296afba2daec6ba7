// Reads a store's operations without applying them. Safe while a writer has the store open.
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
  // Covers the indexes `from` to `to` inclusive, by default all that the store keeps.
  History(const Disk& disk, std::string directory, std::optional<uint64_t> from,
          std::optional<uint64_t> to, Remote* remote = nullptr);

  // Visits the operations that exist now and that no earlier call has visited. On damage, or on
  // data from a newer release, it first visits the operations before that point and then fails.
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
