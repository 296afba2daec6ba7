#pragma once

#include <memory>
#include <string_view>

#include <absl/status/statusor.h>

#include "schema/wire.h"

namespace epochal::json {

// Turns a line of JSON into an operation's stored bytes, which have yet to pass schema::Check.
class OperationReader {
 public:
  OperationReader();
  ~OperationReader();

  // Accepts any bytes, if input::kItemPadding more can be read after them. Fails with kInvalid or
  // kLimit, and names the member.
  absl::StatusOr<schema::Encoded> Read(std::string_view line);

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace epochal::json
