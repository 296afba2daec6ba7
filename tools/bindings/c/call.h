#pragma once

#include <string>
#include <string_view>

#include "epochal/epochal.h"
#include "tools/bindings/c/packing.h"
#include "tools/json/read/operation_reader.h"
#include "tools/protocol/answer.h"
#include "tools/protocol/request.h"

namespace epochal::c {

// What is behind an epochal_result: one call's request and its answer, in memory that the next call
// uses again.
class Call : public epochal_result {
 public:
  Call() : epochal_result() { Reset(); }

  void Reset() noexcept;

  // Copies a text of the host's, and pads it for the JSON parser. It lasts for the call.
  absl::StatusOr<std::string_view> Keep(const char* text);

  // Reads the request. `input` is given for a packed call. A fault of an operation is in
  // `operation`.
  absl::Status Parse(const char* request, std::optional<std::string_view> input = std::nullopt);

  bool is_operation() const { return envelope.verb.empty(); }
  bool is_packed() const { return is_packed_; }
  protocol::Request request() const { return {line_, envelope.verb, envelope.name}; }

  // Parses an operation that is a member of the request, or any other text that is padded.
  static absl::StatusOr<Operation> ParseOperation(std::string_view text);

  // Each sets the public members, and returns the function's code.
  int Finish(const protocol::Answer& answer);
  int FinishRow(uint64_t row_index) noexcept;
  int FinishWithoutMemory() noexcept;

  json::Envelope envelope;
  absl::StatusOr<schema::Encoded> operation;
  Records records;  // The input of a packed call.

  Packer output;
  Packer changed_docs;
  bool applied = false;  // From then on, a failure must not say that nothing was.

 private:
  void Publish(uint64_t answer_index, std::string_view text) noexcept;

  json::OperationReader reader_;
  std::string padded_;
  std::string_view line_;
  bool is_packed_ = false;
  Output answer_;
};

}  // namespace epochal::c
