#include "tools/bindings/c/call.h"

#include <cstring>

#include "base/errors.h"
#include "schema/decode.h"
#include "tools/input/item_reader.h"

namespace epochal::c {
namespace {

static_assert(EPOCHAL_INVALID == static_cast<int>(Error::kInvalid) &&
                  EPOCHAL_IO == static_cast<int>(Error::kIo) &&
                  EPOCHAL_TIMEOUT == static_cast<int>(Error::kTimeout),
              "A function's code is its Error.");

constexpr std::string_view kNoMemory =
    R"({"ok":false,"error":"io","reason":"outOfMemory","message":"out of memory"})";
constexpr std::string_view kNoMemoryAfterwards =
    R"({"ok":false,"error":"unknown","message":"it was applied, and memory ran out for its answer"})";

}  // namespace

void Call::Reset() noexcept {
  output.Clear();
  changed_docs.Clear();
  applied = false;
  Publish(0, "");
}

absl::StatusOr<std::string_view> Call::Keep(const char* text) {
  if (text == nullptr) return Fail(Error::kInvalid, "a JSON object is expected, and not null");
  const size_t size = strnlen(text, input::kMaxItemBytes + 1);
  if (size > input::kMaxItemBytes) return input::TooLong();
  padded_.assign(text, size).append(input::kItemPadding, ' ');
  return std::string_view(padded_.data(), size);
}

absl::Status Call::Parse(const char* request, std::optional<std::string_view> input) {
  ASSIGN_OR_RETURN(line_, Keep(request));
  is_packed_ = input.has_value();
  RETURN_IF_ERROR(UnpackRecords(input.value_or(""), records));
  operation = reader_.Read(line_, envelope, is_packed_ ? &records : nullptr);
  if (is_operation() || records.size() == 0 || this->request().Is("read", "keys"))
    return absl::OkStatus();
  return Fail(Error::kInvalid, "this request takes no packed input");
}

absl::StatusOr<Operation> Call::ParseOperation(std::string_view text) {
  json::Envelope envelope;
  ASSIGN_OR_RETURN(const schema::Encoded encoded, json::OperationReader().Read(text, envelope));
  if (envelope.if_index || envelope.outcomes || envelope.changes)
    return Fail(Error::kInvalid, "ifIndex, outcomes and changes cannot be given here");
  ASSIGN_OR_RETURN(const schema::Checked checked, schema::Check(encoded));
  return schema::Decode(checked);
}

int Call::Finish(const protocol::Answer& answer) {
  if (!answer.status.ok()) {
    if (applied) return FinishWithoutMemory();
    Reset();
  }
  answer_.text().clear();
  json::Writer writer(answer_);
  writer.Object([&] { WriteAnswer(answer, writer); });
  Publish(answer.index, answer_.text());
  return answer.status.ok() ? EPOCHAL_OK : static_cast<int>(ErrorOf(answer.status));
}

int Call::FinishRow(uint64_t row_index) noexcept {
  Publish(row_index, "");
  return EPOCHAL_OK;
}

int Call::FinishWithoutMemory() noexcept {
  const bool was_applied = applied;
  Reset();
  Publish(0, was_applied ? kNoMemoryAfterwards : kNoMemory);
  return was_applied ? EPOCHAL_UNKNOWN : EPOCHAL_IO;
}

void Call::Publish(uint64_t answer_index, std::string_view text) noexcept {
  static_cast<epochal_result&>(*this) = {answer_index,
                                         text.data(),
                                         text.size(),
                                         output.bytes().data(),
                                         output.bytes().size(),
                                         changed_docs.bytes().data(),
                                         changed_docs.bytes().size()};
}

}  // namespace epochal::c
