#pragma once

#include <string>
#include <string_view>

#include <absl/status/statusor.h>

namespace epochal::input {

// Text that arrives in pieces.
class Stream {
 public:
  virtual ~Stream() = default;

  // Waits for bytes once, and returns the text that they complete, which may be none. It is valid
  // until the next call. The text before a fault is returned before the error.
  virtual absl::StatusOr<std::string_view> Read() = 0;

  virtual bool at_end() const = 0;
  virtual bool WouldWait() const = 0;
  virtual const std::string& name() const = 0;  // For messages.
};

}  // namespace epochal::input
