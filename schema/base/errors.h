// Making and passing on errors, for the library's own code.
#pragma once

#include <string>
#include <string_view>

#include "base/status_macros.h"
#include "epochal/error.h"

namespace epochal {

inline std::string_view MessageOf(const absl::Status& status) {
  return {status.message().data(), status.message().size()};
}

// The same Error and Reason, with another message.
absl::Status Reworded(const absl::Status& status, std::string_view message);

Reason ReasonForErrno(int error);

// What every call is told once the store has stopped because of `why`.
std::string StoppedMessage(const absl::Status& why);

// These take no memory, so they are safe wherever an allocation has just failed.
const absl::Status& OutOfMemory();
const absl::Status& StoppedOutOfMemory();

// Whether the process lacked something. Such a failure says nothing about the files that it read.
bool IsShortage(const absl::Status& status);

}  // namespace epochal
