// What the fuzz targets share. A target fails by throwing, or through a sanitizer.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "schema/check.h"
#include "state/audit.h"
#include "tests/support/basics.h"
#include "tests/support/generator.h"

namespace epochal::test {

// The fuzzer's bytes, as choices. They are zeros once they run out.
class Choices {
 public:
  Choices(const uint8_t* data, size_t size) : bytes_(reinterpret_cast<const char*>(data), size) {}

  bool empty() const { return bytes_.empty(); }

  std::string_view Bytes(size_t size) {
    const std::string_view taken = bytes_.substr(0, size);
    bytes_.remove_prefix(taken.size());
    return taken;
  }

  // `bound` is at most 2^24.
  size_t Below(size_t bound) {
    size_t number = 0;
    for (const char byte : Bytes(bound <= 256 ? 1 : 3))
      number = number << 8 | static_cast<uint8_t>(byte);
    return number % bound;
  }

  // Overwrites a few of the bytes, or sometimes cuts or extends them. Starting from sound bytes
  // gets a fuzzer past the first check.
  void Edit(std::string& bytes) {
    const size_t kind = Below(16);
    const size_t at = Below(bytes.size() + 1);
    if (kind == 0) return bytes.resize(at);
    const std::string_view patch = Bytes(kind < 9 ? 1 : kind - 7);
    bytes.replace(at, patch.size(), patch);
  }

 private:
  std::string_view bytes_;
};

inline const std::vector<std::string>& SampleOperations() {
  static const std::vector<std::string> lines = AcceptedOperations(3, 120);
  return lines;
}

// The state after the first half of them.
inline const state::State& SampleState() {
  static const state::State sample = [] {
    state::State state;
    while (state.index < 60) Must(ApplyLine(SampleOperations()[state.index], state));
    return state;
  }();
  return sample;
}

// Any bytes are refused without a trace, or keep the state sound and can be logged and read back.
inline void TryOperation(schema::Words words) {
  static const std::string before = Dump(SampleState());
  if (!schema::Check(words).ok()) return;
  state::State state = SampleState();
  const absl::Status status = ApplyWords(words, state).status();
  Require(!absl::IsDataLoss(status) && !absl::IsUnavailable(status), "it stopped the store");
  Require((Dump(state) == before) != status.ok(), "a refusal left a trace");
  Must(state::Audit(state));

  state::State copy = SampleState();
  Require(ApplyLine(LineOf(words), copy).ok() == status.ok() && Dump(copy) == Dump(state),
          "the line in the log does something else");
}

}  // namespace epochal::test
