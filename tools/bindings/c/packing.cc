#include "tools/bindings/c/packing.h"

#include <cstring>

#include "base/errors.h"
#include "epochal/roaring.h"
#include "schema/record_batch.h"
#include "tools/json/write/result_writer.h"

namespace epochal::c {
namespace {

static_assert(sizeof(epochal_entry) == 24);

uint32_t FlagIf(bool set, uint32_t flag) { return set ? flag : 0; }

uint32_t RowFlags(bool deleted, bool outgoing) {
  return EPOCHAL_HAS_DOC | FlagIf(deleted, EPOCHAL_DELETED) | FlagIf(outgoing, EPOCHAL_OUTGOING);
}

std::span<const Result> StepsOf(const Result& result) {
  const auto* all = std::get_if<AllCommitted>(&result);
  return all == nullptr ? std::span(&result, 1) : all->results;
}

[[gnu::cold]] absl::Status CutShort(size_t needed, size_t left) {
  return Fail(Error::kInvalid, "the entry takes {} bytes, and the buffer has only {} left", needed,
              left);
}

}  // namespace

absl::Status UnpackRecord(std::string_view& bytes, Record& record) {
  epochal_entry entry;
  if (bytes.size() < sizeof(entry)) return CutShort(sizeof(entry), bytes.size());
  std::memcpy(&entry, bytes.data(), sizeof(entry));
  const size_t size = epochal_entry_size(&entry);
  if (bytes.size() < size) return CutShort(size, bytes.size());
  const uint32_t type = entry.flags & ~uint32_t{EPOCHAL_DELETED | EPOCHAL_HAS_DOC};
  if (type > EPOCHAL_TEXT)
    return Fail(Error::kInvalid, "a record cannot have the flags {}", entry.flags);
  if (type != EPOCHAL_TEXT && entry.text_size > 0)
    return Fail(Error::kInvalid, "it has a text, and lacks the flag EPOCHAL_TEXT");

  const char* const name = bytes.data() + sizeof(entry);
  record.key = {name, entry.name_size};
  if (type == EPOCHAL_TEXT) {
    record.value = std::string_view(name + entry.name_size, entry.text_size);
  } else if (type == EPOCHAL_REAL) {
    record.value = entry.value.real;
  } else {
    record.value = entry.value.integer;
  }
  record.deleted = (entry.flags & EPOCHAL_DELETED) != 0;
  record.doc = (entry.flags & EPOCHAL_HAS_DOC) != 0 ? std::optional(entry.doc) : std::nullopt;
  bytes.remove_prefix(size);
  return absl::OkStatus();
}

[[gnu::flatten]] absl::Status UnpackRecords(std::string_view bytes, Records& records) {
  records.Clear();
  Record record;
  for (size_t count = 0; !bytes.empty() && count == records.size(); ++count) {
    const absl::Status unpacked = UnpackRecord(bytes, record);
    if (!unpacked.ok()) return At(fmt::format("input[{}]", count), unpacked);
    records.Add(record);  // If it refuses the record, Check says why.
  }
  return schema::RecordEncoder::Check(records);
}

void Packer::Set(std::string bytes) {
  size_ = bytes.size();
  memory_ = std::move(bytes);
}

void Packer::AddKey(std::string_view key) { Add({}, key, {}); }

[[gnu::flatten]] void Packer::AddLocation(const KeyLocation* location) {
  if (location == nullptr) return Add({}, {}, {});
  AddRow(location->segment, location->doc, json::ViewOf(location->value),
         RowFlags(location->deleted, location->outgoing));
}

[[gnu::flatten]] void Packer::AddOutcome(const RowAdded& row) {
  AddOutcomeHead(row.won, row.doc, row.displaced != nullptr);
  if (row.displaced != nullptr) AddLocation(row.displaced);
}

void Packer::AddChanges(const Result& result) {
  uint32_t place = 0;
  for (const Result& step : StepsOf(result)) {
    for (const DocChanges& copy : json::ChangesOf(step)->segments) {
      const auto add = [&](uint32_t kind, const std::vector<uint32_t>& docs) {
        const uint32_t flags = kind | FlagIf(copy.outgoing, EPOCHAL_OUTGOING);
        if (!docs.empty()) Add({{0}, place, flags, 0, 0}, copy.segment, ToRoaring(docs));
      };
      add(EPOCHAL_ADDED, copy.added);
      add(EPOCHAL_TOMBSTONES, copy.tombstones);
      add(EPOCHAL_REMOVED, copy.removed);
    }
    ++place;
  }
}

[[gnu::flatten]] void Packer::Take(const state::Partition& partition, bool won,
                                   std::optional<uint32_t> doc, const state::Location* displaced) {
  AddOutcomeHead(won, doc, displaced != nullptr);
  if (displaced == nullptr) return;
  const state::Segment& segment = partition.segments[displaced->segment];
  AddRow(segment.name, displaced->doc, schema::ValueOf(partition.type, displaced->value),
         RowFlags(displaced->deleted, segment.outgoing));
}

void Packer::AddOutcomeHead(bool won, std::optional<uint32_t> doc, bool displaced) {
  const uint32_t flags = FlagIf(won, EPOCHAL_WON) | FlagIf(doc.has_value(), EPOCHAL_HAS_DOC) |
                         FlagIf(displaced, EPOCHAL_DISPLACED);
  Add({{0}, doc.value_or(0), flags, 0, 0}, {}, {});
}

void Packer::AddRow(std::string_view segment, uint32_t doc, const ValueView& value,
                    uint32_t flags) {
  epochal_entry head{{0}, doc, flags, 0, 0};
  std::string_view text;
  if (const auto* integer = std::get_if<int64_t>(&value)) {
    head.value.integer = *integer;
  } else if (const auto* real = std::get_if<double>(&value)) {
    head.value.real = *real;
    head.flags |= EPOCHAL_REAL;
  } else {
    text = std::get<std::string_view>(value);
    head.flags |= EPOCHAL_TEXT;
  }
  Add(head, segment, text);
}

void Packer::Add(epochal_entry head, std::string_view name, std::string_view text) {
  head.name_size = static_cast<uint32_t>(name.size());
  head.text_size = static_cast<uint32_t>(text.size());
  const size_t end = size_ + epochal_entry_size(&head);
  if (end > memory_.size()) memory_.resize(end + end / 2);
  char* const at = &memory_[std::exchange(size_, end)];
  std::memset(&memory_[end - sizeof(uint64_t)], 0, sizeof(uint64_t));  // The padding.
  std::memcpy(at, &head, sizeof(head));
  name.copy(at + sizeof(head), name.size());
  text.copy(at + sizeof(head) + name.size(), text.size());
}

}  // namespace epochal::c
