// Making errors.
#pragma once

#include <string_view>
#include <utility>

#include <fmt/core.h>

#include "base/errors.h"

namespace epochal {

template <typename... Args>
absl::Status Fail(Error error, fmt::format_string<Args...> format, Args&&... args) {
  return MakeError(error, fmt::vformat(format, fmt::make_format_args(args...)));
}

template <typename... Args>
absl::Status Fail(Reason reason, fmt::format_string<Args...> format, Args&&... args) {
  return MakeError(reason, fmt::vformat(format, fmt::make_format_args(args...)));
}

// The same error, with the place where it arose in front of its message.
inline absl::Status At(std::string_view place, const absl::Status& status) {
  return Reworded(status, fmt::format("{}: {}", place, MessageOf(status)));
}

// The status for the exception that is being handled. See Catching.
absl::Status StatusOfException(Error error);

// Runs `work` and returns its status. What it throws (Cap'n Proto and mapped pages do, on bytes
// that make no sense) comes back as `error`. A lack of memory or threads, or any other failure of
// the system, comes back as Error::kIo instead, so that it is never taken for damage.
template <typename Work>
auto Catching(Error error, Work&& work) -> decltype(work()) {
  try {
    return work();
  } catch (...) {
    return StatusOfException(error);
  }
}

}  // namespace epochal
