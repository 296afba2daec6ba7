#include "schema/row.h"

#include <bit>
#include <cstring>

#include "base/errors.h"
#include "schema/check.h"
#include "schema/encode.h"

namespace epochal::schema {
namespace {

constexpr uint8_t kTypeBits = 3;
constexpr uint8_t kDeleteFlag = 4;
constexpr uint8_t kEndOffsetFlag = 8;

char* PutWord(uint64_t word, char* out) {
  std::memcpy(out, &word, sizeof(word));
  return out + sizeof(word);
}

uint64_t TakeWord(std::string_view& bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes.data(), sizeof(word));
  bytes.remove_prefix(sizeof(word));
  return word;
}

absl::Status ShortRow() { return Fail(Error::kInvalid, "a row is cut short"); }

}  // namespace

void EncodeRow(const RecordBatch& batch, std::optional<uint64_t> end_offset, std::string& out) {
  const RawValue value = batch.value(0);
  const std::string_view key = batch.key(0);
  out.resize((end_offset ? 2 : 1) * sizeof(uint64_t) + value.text.size() + key.size() + 1);
  char* at = PutWord(value.bits, out.data());
  if (end_offset) at = PutWord(*end_offset, at);
  at += value.text.copy(at, value.text.size());
  at += key.copy(at, key.size());
  *at = static_cast<char>(static_cast<uint8_t>(batch.type()) |
                          (batch.deleted(0) ? kDeleteFlag : 0) | (end_offset ? kEndOffsetFlag : 0));
}

absl::StatusOr<Row> DecodeRow(std::string_view bytes) {
  if (bytes.empty()) return ShortRow();
  const auto flags = static_cast<uint8_t>(bytes.back());
  bytes.remove_suffix(1);
  if (flags >= 2 * kEndOffsetFlag || (flags & kTypeBits) == kTypeBits) {
    return Fail(Error::kTooNew, "a row has flags that are unknown");
  }
  const bool has_end = (flags & kEndOffsetFlag) != 0;
  if (bytes.size() < (has_end ? 2 : 1) * sizeof(uint64_t)) return ShortRow();
  RawValue value{TakeWord(bytes), {}};
  const std::optional<uint64_t> end = has_end ? std::optional(TakeWord(bytes)) : std::nullopt;
  const auto type = static_cast<ComparisonType>(flags & kTypeBits);
  if (type == ComparisonType::kString) {
    if (value.bits > bytes.size()) return ShortRow();
    value.text = bytes.substr(0, value.bits);
    bytes.remove_prefix(value.bits);
  }
  return Row{{bytes, ValueOf(type, value), (flags & kDeleteFlag) != 0}, end};
}

absl::StatusOr<AddRecords> DecodeRowHead(Words head) {
  ASSIGN_OR_RETURN(const Checked checked, Check(head));
  const wire::Operation::Reader operation = checked.operation;
  if (!operation.isAddRecords() || checked.records.size() > 0 ||
      operation.getAddRecords().hasFromOffset() || operation.getAddRecords().hasEndOffset()) {
    return Fail(Error::kTooNew, "a row belongs to an operation that is unknown");
  }
  const wire::AddRecords::Reader op = operation.getAddRecords();
  return AddRecords{std::string(ViewOf(op.getTable())), op.getPartition(),
                    std::string(ViewOf(op.getSegment()))};
}

absl::StatusOr<Encoded> ExpandRow(Words head, std::string_view row) {
  ASSIGN_OR_RETURN(AddRecords op, DecodeRowHead(head));
  ASSIGN_OR_RETURN(const Row decoded, DecodeRow(row));
  op.records.Add(decoded.record);
  op.end_offset = decoded.end_offset;
  return Encode(AlternativeOf<AddRecords>(), &op);
}

}  // namespace epochal::schema
