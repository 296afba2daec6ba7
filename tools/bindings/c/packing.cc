#include "tools/bindings/c/packing.h"

#include <cstring>

#include "base/errors.h"
#include "epochal/epochal.h"
#include "epochal/roaring.h"
#include "schema/record_batch.h"
#include "tools/json/write/result_writer.h"

namespace epochal::c {
namespace {

static_assert(sizeof(epochal_entry) == 24);

uint32_t FlagIf(bool set, uint32_t flag) { return set ? flag : 0; }

void Pack(epochal_entry entry, std::string_view name, std::string_view text, std::string& out) {
  entry.name_size = static_cast<uint32_t>(name.size());
  entry.text_size = static_cast<uint32_t>(text.size());
  const size_t start = out.size();
  out.resize(start + epochal_entry_size(&entry));
  char* const at = &out[start];
  std::memcpy(at, &entry, sizeof(entry));
  name.copy(at + sizeof(entry), name.size());
  text.copy(at + sizeof(entry) + name.size(), text.size());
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

void PackKey(std::string_view key, std::string& out) { Pack({}, key, {}, out); }

void PackLocation(const KeyLocation* location, std::string& out) {
  epochal_entry entry{};
  if (location == nullptr) return Pack(entry, {}, {}, out);
  entry.doc = location->doc;
  entry.flags = EPOCHAL_HAS_DOC | FlagIf(location->deleted, EPOCHAL_DELETED) |
                FlagIf(location->outgoing, EPOCHAL_OUTGOING);
  std::string_view text;
  if (const auto* integer = std::get_if<int64_t>(&location->value)) {
    entry.value.integer = *integer;
  } else if (const auto* real = std::get_if<double>(&location->value)) {
    entry.value.real = *real;
    entry.flags |= EPOCHAL_REAL;
  } else {
    text = std::get<std::string>(location->value);
    entry.flags |= EPOCHAL_TEXT;
  }
  Pack(entry, location->segment, text, out);
}

void PackOutcome(bool won, std::optional<uint32_t> doc, const KeyLocation* displaced,
                 std::string& out) {
  epochal_entry entry{};
  entry.doc = doc.value_or(0);
  entry.flags = FlagIf(won, EPOCHAL_WON) | FlagIf(doc.has_value(), EPOCHAL_HAS_DOC) |
                FlagIf(displaced != nullptr, EPOCHAL_DISPLACED);
  Pack(entry, {}, {}, out);
  if (displaced != nullptr) PackLocation(displaced, out);
}

void PackOutcomes(const Result& result, std::string& out) {
  for (const Result& step : StepsOf(result)) {
    const std::vector<RecordOutcome>* outcomes = json::OutcomesOf(step);
    if (outcomes == nullptr) continue;
    for (const RecordOutcome& outcome : *outcomes) {
      PackOutcome(outcome.won, outcome.doc, outcome.displaced ? &*outcome.displaced : nullptr, out);
    }
  }
}

void PackChanges(const Result& result, std::string& out) {
  epochal_entry entry{};
  for (const Result& step : StepsOf(result)) {
    for (const DocChanges& copy : json::ChangesOf(step)->segments) {
      const auto pack = [&](uint32_t kind, const std::vector<uint32_t>& docs) {
        entry.flags = kind | FlagIf(copy.outgoing, EPOCHAL_OUTGOING);
        if (!docs.empty()) Pack(entry, copy.segment, ToRoaring(docs), out);
      };
      pack(EPOCHAL_ADDED, copy.added);
      pack(EPOCHAL_TOMBSTONES, copy.tombstones);
      pack(EPOCHAL_REMOVED, copy.removed);
    }
    ++entry.doc;
  }
}

}  // namespace epochal::c
