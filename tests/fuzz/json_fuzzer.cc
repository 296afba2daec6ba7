// Reads any line, or a sound one with a stretch replaced, and applies what comes of it.
#include <nlohmann/json.hpp>

#include "tests/fuzz/fuzzing.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace epochal;
  test::Choices choices(data, size);
  const size_t sample = choices.Below(test::SampleOperations().size() + 1);
  std::string line = sample == 0 ? "" : test::SampleOperations()[sample - 1];
  const size_t at = choices.Below(line.size() + 1);
  const size_t replaced = choices.Below(32);
  line.replace(at, replaced, choices.Bytes(size));

  const absl::StatusOr<schema::Encoded> encoded = test::EncodeLine(line);
  if (!encoded.ok()) {
    const Error error = ErrorOf(encoded.status());
    Require(error == Error::kInvalid || error == Error::kLimit, "it is no fault of form");
    return 0;
  }
  // Another parser must agree, except that it cannot hold an integer key of any length.
  try {
    Require(nlohmann::json::parse(line).is_object(), "it accepted what is no object");
  } catch (const nlohmann::json::out_of_range&) {
  }
  test::TryOperation(*encoded);
  return 0;
}
