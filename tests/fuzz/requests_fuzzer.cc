// Sends sound requests with a stretch replaced, through a session and through the C API.
#include "replay/directory/scratch.h"
#include "replay/internals.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/support/c_api.h"
#include "tools/protocol/session.h"

namespace epochal::test {
namespace {

const std::vector<std::string> kRequests = {
    "",
    R"({"do":"hello","stopAt":"failure","brief":true,"ifIndex":3})",
    R"({"read":"view","mv":"v","partitions":["p"]})",
    R"({"read":"usability","mv":"v","partition":"p"})",
    R"({"read":"table","table":"t"})",
    R"({"read":"partition","table":"t","partition":0})",
    R"({"read":"keys","table":"t"})",
    R"({"read":"keys","table":"t","keys":["a",-7,{"keyHex":"61"}]})",
    R"({"read":"locations","table":"t","partition":0,"keys":["a"]})",
    R"({"read":"docs","table":"t","segment":"s","queryable":true})",
    R"({"read":"info"})",
    R"({"op":"addRecords","table":"t","segment":"s","outcomes":true,"changes":true})",
    R"({"op":"addRecords","table":"t","segment":"s","outcomes":true,"records":[{"key":"a","value":2}]})",
    R"({"op":"atomic","ifIndex":3,"changes":true,"operations":[{"op":"replaceSegment","table":"t","segment":"s"}]})",
    R"({"take":"query","tables":["t"],"timeoutMs":0})",
    R"({"take":"baseChange","operation":{"op":"baseChange","table":"b","kind":"drop"}})",
};

constexpr const char* kSetUp = R"({"op":"atomic","operations":[{"op":"createTable","table":"t"},
    {"op":"startConsuming","table":"t","segment":"s"},{"op":"createMv","mv":"v","baseTables":["b"]},
    {"op":"syncPartitions","mv":"v","partitions":{"p":{"b":["b1"]}}}]})";

// Arrives in pieces of one size.
class Pieces : public input::Stream {
 public:
  Pieces(std::string_view text, size_t size) : rest_(text), size_(size) {}

  absl::StatusOr<std::string_view> Read() override {
    const std::string_view piece = rest_.substr(0, size_);
    rest_.remove_prefix(piece.size());
    return piece;
  }
  bool at_end() const override { return rest_.empty(); }
  bool WouldWait() const override { return size_ % 2 == 0; }
  const std::string& name() const override { return name_; }

 private:
  std::string_view rest_;
  const size_t size_;
  const std::string name_ = "pieces";
};

void RequireHarmless(const absl::Status& status) {
  Require(!state::IsFatal(status) && !absl::IsUnknown(status), "a request made the store fail");
}

struct Checker : protocol::AnswerSink {
  void Take(input::Place place, const protocol::Answer& answer) override {
    RequireHarmless(answer.status);
    Require(place.line > std::exchange(last_line, place.line), "answers are out of order");
    Output out;
    WriteAnswerLine(place.line, answer, out);
    Require(Json::parse(out.text())["ok"] == answer.status.ok(), "the answer is not its JSON");
    out.text().pop_back();
    const protocol::Answer parsed = protocol::ParseAnswerLine(out.text());
    Require(ErrorOf(parsed.status) == ErrorOf(answer.status) && parsed.index == answer.index &&
                parsed.members == answer.members,
            "a client would misread the answer");
  }
  bool Flush() override { return true; }

  uint64_t last_line = 0;
};

std::string Mutated(Choices& choices) {
  std::string line = kRequests[choices.Below(kRequests.size())];
  for (size_t edits = choices.Below(3); edits > 0; --edits) {
    const size_t at = choices.Below(line.size() + 1);
    const size_t replaced = choices.Below(16);
    line.replace(at, replaced, choices.Bytes(choices.Below(24)));
  }
  return line;
}

// Two stores that live as long as the process, since opening one takes several syncs.
struct Targets {
  Targets() {
    Require(c.Call(handle, kSetUp)["ok"], "the store was not set up");
    Must(engine.Commit(EncodeLine(kSetUp), {}));
  }

  const replay::Scratch scratch;
  const std::unique_ptr<Store> store = Must(Store::Create(scratch / "session"));
  replay::Engine& engine = *replay::Internals::EngineOf(*store);
  Caller c;
  const Handle handle = c.Open(scratch / "c", R"({"create":true})");
  const Handle provisional = c.Take(handle, R"({"take":"provisional"})");
};

}  // namespace
}  // namespace epochal::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace epochal;
  static test::Targets targets;
  test::Choices choices(data, size);
  const size_t piece = 1 + choices.Below(200);
  std::string text;
  for (int count = 0; count < 4 && !choices.empty(); ++count) {
    const std::string line = test::Mutated(choices);
    text += line + "\n";
    std::string packed = test::Pack({{"a", 1}, {"b", 2, EPOCHAL_DELETED}});
    const size_t way = choices.Below(4);
    if (way == 0) targets.c.Take(targets.provisional, line);
    if (way == 1) targets.c.Call(targets.provisional, line);
    if (way == 2) choices.Edit(packed);
    if (way >= 2) targets.c.Packed(targets.provisional, line, packed);
    const test::Json answer = targets.c.answer();
    if (answer.contains("error"))
      test::RequireHarmless(ErrorNamed(answer.value("error", ""), "", ""));
  }
  test::Pieces pieces(text, piece);
  input::ItemReader items(pieces);
  items.ExpectLines();
  test::Checker checker;
  const protocol::Rights rights = protocol::Rights::All();
  Must(protocol::Session(targets.engine, rights, checker).Run(items));
  return 0;
}
