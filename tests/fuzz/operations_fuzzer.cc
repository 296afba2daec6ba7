// Decodes and applies stored operations that were edited behind a valid checksum.
#include "tests/fuzz/fuzzing.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace epochal;
  test::Choices choices(data, size);
  const std::string& line =
      test::SampleOperations()[choices.Below(test::SampleOperations().size())];
  std::string bytes(schema::BytesOf(Must(test::EncodeLine(line))));
  while (!choices.empty()) choices.Edit(bytes);
  schema::Encoded words(bytes.size() / sizeof(uint64_t));
  bytes.copy(reinterpret_cast<char*>(words.data()), words.size() * sizeof(uint64_t));
  test::TryOperation(words);
  return 0;
}
