#include "state/upsert/lookup.h"

#include <array>
#include <bit>
#include <cmath>

#include "base/errors.h"
#include "base/text.h"

namespace epochal::state {

absl::Status CheckValueType(const schema::RecordBatch& records, ComparisonType type) {
  if (records.size() == 0 || Takes(type, records.type())) return absl::OkStatus();
  // One fraction makes the whole batch doubles. Name the record that did.
  size_t culprit = 0;
  if (records.type() == ComparisonType::kDouble && type == ComparisonType::kLong) {
    for (size_t i = records.size(); i-- > 0;) {
      const auto number = std::bit_cast<double>(records.value(i).bits);
      if (number != std::trunc(number) || std::abs(number) >= 0x1p63) culprit = i;
    }
  }
  return WrongType(fmt::format("records[{}].value", culprit), type);
}

absl::Status CheckIsConsuming(const Segment& segment) {
  if (segment.state == SegmentState::kConsuming) return absl::OkStatus();
  return Fail(Error::kRefused, "segment {} is not consuming", Quote(segment.name));
}

absl::Status CheckAppend(const Segment& segment, size_t records, uint64_t from,
                         std::optional<uint64_t> end) {
  RETURN_IF_ERROR(CheckIsConsuming(segment));
  if (from < segment.offset || (end && *end <= segment.offset)) {
    return Fail(Error::kStale, "segment {} is at offset {} already; resume from there",
                Quote(segment.name), segment.offset);
  }
  if (from > segment.offset) {
    return Fail(Error::kRefused, "fromOffset {} would skip records: segment {} is at offset {}",
                from, Quote(segment.name), segment.offset);
  }
  if (records > kMaxCount - segment.doc_count) {
    return Fail(Error::kLimit, "a segment holds at most {} docs; start another", kMaxCount);
  }
  return absl::OkStatus();
}

absl::StatusOr<Table*> MutableTable(capnp::Text::Reader name, Context& context) {
  Cow<Table>* table = context.state.tables.FindMutable(schema::ViewOf(name));
  if (table == nullptr) return NoSuch("table", schema::ViewOf(name), context.state.tables);
  RETURN_IF_ERROR(CheckValueType(context.operation.records, (*table)->config.comparison_type));
  return &table->Mutable();
}

absl::StatusOr<Target> MutablePartition(capnp::Text::Reader table, uint32_t number,
                                        Context& context) {
  ASSIGN_OR_RETURN(Table* const found, MutableTable(table, context));
  Cow<Partition>* partition = found->partitions.FindMutable(number);
  if (partition == nullptr) return FindPartition(*found, number).status();
  return Target{found->config, partition->Mutable()};
}

absl::Status WrongType(std::string_view member, ComparisonType table) {
  constexpr std::array kExpected = {"64-bit integers", "numbers", "strings"};
  return Fail(Error::kInvalid, "{}: the table's values are {}", member,
              kExpected[static_cast<size_t>(table)]);
}

}  // namespace epochal::state
