#include "tools/protocol/answer.h"

#include <charconv>

#include "base/boundaries.h"
#include "base/text.h"
#include "tools/json/write/result_writer.h"

namespace epochal::protocol {
namespace {

// Takes `prefix` and the number after it off the text.
bool TakeNumber(std::string_view prefix, std::string_view& text, uint64_t& number) {
  if (!text.starts_with(prefix)) return false;
  const auto [end, error] = std::from_chars(text.begin() + prefix.size(), text.end(), number);
  text = {end, text.end()};
  return error == std::errc();
}

}  // namespace

Answer MakeAnswer(absl::FunctionRef<absl::StatusOr<uint64_t>(json::Writer&)> fill) {
  Output members;
  json::Writer writer(members);
  const absl::StatusOr<uint64_t> index = PublicCall([&] { return fill(writer); });
  if (!index.ok()) return {index.status()};
  return {absl::OkStatus(), *index, std::move(members.text())};
}

void WriteAnswer(const Answer& answer, json::Writer& out) {
  out.Name("ok").Bool(answer.status.ok());
  if (!answer.status.ok()) return json::WriteError(answer.status, out);
  out.Name("index").Number(answer.index);
  out.Members(answer.members);
}

void WriteAnswerLine(uint64_t line, const Answer& answer, Output& out) {
  json::Writer writer(out);
  writer.Line([&] {
    writer.Name("line").Number(line);
    WriteAnswer(answer, writer);
  });
}

// The members can be long, and are often only passed on, so a success is not parsed as JSON.
Answer ParseAnswerLine(std::string_view text) {
  Answer answer;
  uint64_t line = 0;
  std::string_view rest = text;
  if (TakeNumber(R"({"line":)", rest, line) &&
      TakeNumber(R"(,"ok":true,"index":)", rest, answer.index) && rest.ends_with('}')) {
    rest.remove_suffix(1);
    answer.members = rest.substr(rest.starts_with(',') ? 1 : 0);
    return answer;
  }
  const absl::Status parsed =
      json::ReadTree(text, [&answer](const json::Node& root) { answer.status = ErrorIn(root); });
  if (parsed.ok()) return answer;
  return {Fail(Error::kUnknown, "the writer's answer makes no sense: {}", Quote(text))};
}

absl::Status ErrorIn(const json::Node& object) {
  const json::Node* reason = object.Find("reason");
  return ErrorNamed(object["error"].Text(), reason == nullptr ? "" : reason->Text(),
                    object["message"].Text());
}

absl::Status ReadMembers(const Answer& answer, const std::function<void(const json::Node&)>& read) {
  RETURN_IF_ERROR(answer.status);
  return At("the writer's answer", json::ReadTree("{" + answer.members + "}", read));
}

}  // namespace epochal::protocol
