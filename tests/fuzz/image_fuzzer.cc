// Loads an image's values, pages among them, that were edited behind valid checksums, and uses the
// state. Any use may report damage; none may crash or hang.
#include "journal/checksum.h"
#include "journal/format.h"
#include "state/image/values.h"
#include "tests/fuzz/fuzzing.h"

namespace epochal::test {
namespace {

absl::StatusOr<std::vector<std::string>> BodiesOf(const state::State& state) {
  std::vector<std::string> bodies;
  const absl::Status saved = ForEachImageValue(
      state, [&](std::string_view, std::string_view body) { bodies.emplace_back(body); });
  if (!saved.ok()) return saved;
  return bodies;
}

// A segment that makes the pages of a partition split.
std::string ManyKeys(const std::string& segment, int first) {
  std::string line =
      R"({"op":"addSegment","table":"long","segment":")" + segment + R"(","records":[)";
  for (int i = first; i < first + 80; ++i) {
    line += R"({"value":1,"key":")" + std::string(900, 'k') + std::to_string(i) + R"("},)";
  }
  line.back() = ']';
  return line + "}";
}

void Use(state::State& state, Choices& choices) {
  static const schema::Encoded many = Must(EncodeLine(ManyKeys("more", 40)));
  const bool sound = state::Audit(state).ok();
  try {
    Dump(state);
  } catch (const Damage&) {
    Require(!sound, "the audit missed a damaged page");
  }
  if (choices.Below(4) == 0 && absl::IsDataLoss(ApplyWords(many, state).status())) return;
  for (size_t i = 0, first = choices.Below(100); i < 12; ++i) {
    if (absl::IsDataLoss(ApplyLine(SampleOperations()[first + i], state).status())) return;
  }
  Require(BodiesOf(state).ok() || !sound, "a sound state cannot be saved");
}

void Fuzz(Choices choices) {
  static const std::vector<std::string> sound = [] {
    state::State state = SampleState();
    Must(ApplyLine(ManyKeys("many", 0), state));
    return Must(BodiesOf(state));
  }();
  Choices uses(choices);
  choices.Bytes(2);
  std::vector<std::string> bodies = sound;
  while (!choices.empty()) choices.Edit(bodies[choices.Below(bodies.size())]);

  // Each in memory of its exact size, so that the sanitizer sees a read past its end.
  std::vector<std::vector<char>> values;
  for (const std::string& body : bodies) {
    const std::string value = std::string(journal::BytesOf(journal::Checksum(body))) + body;
    values.emplace_back(value.begin(), value.end());
  }
  size_t at = 0;
  const auto next = [&]() -> std::optional<std::string_view> {
    if (at == values.size()) return std::nullopt;
    const std::vector<char>& value = values[at++];
    return std::string_view(value.data(), value.size());
  };
  absl::StatusOr<state::State> state =
      state::LoadState(next, std::make_shared<state::PageSource>());
  Require(state.ok() || absl::IsDataLoss(state.status()), "it is not reported as damage");
  if (state.ok()) Use(*state, uses);
}

}  // namespace
}  // namespace epochal::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  epochal::test::Fuzz({data, size});
  return 0;
}
