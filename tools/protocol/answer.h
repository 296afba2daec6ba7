// A request's answer, on whichever way it travels. docs/reference/protocol.md has the forms.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include "tools/json/read/node.h"
#include "tools/json/write/writer.h"

namespace epochal::protocol {

struct Answer {
  absl::Status status;
  uint64_t index = 0;
  std::string members{};  // The JSON that follows the index, without braces.
};

// Has `fill` write the members and return the index. What it throws becomes the answer's status.
Answer MakeAnswer(absl::FunctionRef<absl::StatusOr<uint64_t>(json::Writer&)> fill);

// Writes "ok", and then the index and the members, or the error.
void WriteAnswer(const Answer& answer, json::Writer& out);

// The same as a line of a pipe or a socket, which starts with the number of the request's line.
void WriteAnswerLine(uint64_t line, const Answer& answer, Output& out);

// The reverse of WriteAnswerLine. Any other text gives Error::kUnknown.
Answer ParseAnswerLine(std::string_view text);

// The status in an object that has the members of json::WriteError.
absl::Status ErrorIn(const json::Node& object);

// Has `read` read the members as an object. Fails with the answer's status, if that is an error.
absl::Status ReadMembers(const Answer& answer, const std::function<void(const json::Node&)>& read);

}  // namespace epochal::protocol
