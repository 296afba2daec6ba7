// Sends an input's requests to a store, and prints their answers and a summary.
#pragma once

#include <absl/status/statusor.h>

#include "tools/cli/command.h"
#include "tools/input/text_source.h"
#include "tools/protocol/socket/client.h"

namespace epochal::cli {

struct ApplyFlags {
  bool json = false;
  bool keep_going = false;
  std::optional<uint64_t> if_index{};

  protocol::Hello ToHello() const;
};

// Both return an error only if the store cannot start, or the input cannot be read.

// Closes the store afterwards.
absl::StatusOr<Exit> ApplyTo(replay::Engine& engine, input::TextSource& source,
                             const ApplyFlags& flags, Output& out);

// The client was connected with flags.ToHello().
absl::StatusOr<Exit> ApplyTo(protocol::Client& writer, input::TextSource& source,
                             const ApplyFlags& flags, Output& out);

}  // namespace epochal::cli
