#include "tools/import/bdbtool.h"

#include <charconv>

#include "base/errors.h"
#include "tools/input/spelling.h"

namespace epochal::import {
namespace {

constexpr size_t kOpcodeAndLength = 6;  // In bytes.

std::string_view WithoutPrefix(std::string_view line) {
  constexpr std::string_view kPrefix = "StdoutLogger yyyy-MM-dd HH:mm:ss,SSS ";
  const bool prefixed = line.starts_with("StdoutLogger ") && line.size() >= kPrefix.size();
  line.remove_prefix(prefixed ? kPrefix.size() : 0);
  return line.substr(std::min(line.find_first_not_of(" \t"), line.size()));
}

std::optional<std::string_view> After(std::string_view label, std::string_view line) {
  if (!line.starts_with(label)) return std::nullopt;
  return line.substr(label.size());
}

std::optional<uint64_t> NumberAfter(std::string_view label, std::string_view line) {
  return input::ParseDigits(input::Trimmed(After(label, line).value_or("")));
}

// Returns the byte if `text` starts with an escape of the form \0xNN.
std::optional<char> EscapedByte(std::string_view text) {
  uint8_t byte = 0;
  if (text.size() < 5 || !text.starts_with("\\0x")) return std::nullopt;
  if (std::from_chars(&text[3], &text[3] + 2, byte, 16).ptr != &text[3] + 2) return std::nullopt;
  return static_cast<char>(byte);
}

// BDBTool does not double a backslash. Within the JSON, a backslash that does not start \0xNN
// starts a JSON escape, so the character after it is copied as it is.
std::string Unescape(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    const std::optional<char> byte = EscapedByte(text);
    const std::string_view plain =
        text.substr(0, text[0] == '\\' && bytes.size() >= kOpcodeAndLength ? 2 : 1);
    bytes += byte ? std::string_view(&*byte, 1) : plain;
    text.remove_prefix(byte ? 5 : plain.size());
  }
  return bytes;
}

// Gathers the lines of one record after another.
class Gatherer {
 public:
  Gatherer(const std::string& file, const std::function<absl::Status(const BdbRecord&)>& visit)
      : file_(file), visit_(visit) {}

  absl::Status Add(std::string_view line, uint64_t number) {
    if (const auto id = NumberAfter("key: ", line)) {
      RETURN_IF_ERROR(Close(/*missing=*/false));
      record_ = {.id = *id, .line = number};
    }
    if (!record_) return absl::OkStatus();
    if (const auto opcode = NumberAfter("op code: ", line)) record_->opcode = opcode;
    if (const auto size = NumberAfter("num bytes: ", line)) record_->size = size;
    if (const auto escaped = After("bytes: ", line)) record_->escaped = *escaped;
    const auto value = After("value:", line);
    return value ? Close(input::Trimmed(*value) == "NOT FOUND") : absl::OkStatus();
  }

  absl::Status Finish() {
    RETURN_IF_ERROR(Close(/*missing=*/false));
    if (last_id_) return absl::OkStatus();
    return Fail(Error::kInvalid,
                "{} has no `key:` line, as BDBTool prints, and does not start with a JSON payload",
                file_);
  }

 private:
  absl::Status Close(bool missing) {
    if (!record_) return absl::OkStatus();
    const BdbRecord record = *std::exchange(record_, std::nullopt);
    const std::string place = fmt::format("{}:{}: key {}", file_, record.line, record.id);
    if (!record.opcode && !missing) {
      // A value's text runs over several lines, and one of them may look like a key.
      if (last_id_ && record.id != *last_id_ + 1) return absl::OkStatus();
      return Fail(Error::kInvalid, "{}: the record has no op code; is the file cut short?", place);
    }
    if (last_id_ && record.id <= *last_id_) {
      return Fail(Error::kInvalid,
                  "{}: it follows key {}; give each database once, in numeric order", place,
                  *last_id_);
    }
    last_id_ = record.id;
    const absl::Status visited = visit_(record);
    return visited.ok() ? visited : At(place, visited);
  }

  const std::string& file_;
  const std::function<absl::Status(const BdbRecord&)>& visit_;
  std::optional<BdbRecord> record_;
  std::optional<uint64_t> last_id_;
};

}  // namespace

absl::Status ReadBdbRecords(input::ItemReader& lines, const std::string& file,
                            const std::function<absl::Status(const BdbRecord&)>& visit) {
  using Event = input::ItemReader::Event;
  Gatherer gatherer(file, visit);
  // A line that is too long belongs to another opcode, or else its record lacks its bytes.
  for (Event event = Event::kItem; event != Event::kEnd;) {
    if (event == Event::kItem) {
      RETURN_IF_ERROR(gatherer.Add(WithoutPrefix(lines.item()), lines.place().line));
    }
    ASSIGN_OR_RETURN(event, lines.Next());
  }
  return gatherer.Finish();
}

absl::StatusOr<std::string> PayloadOf(const BdbRecord& record) {
  if (!record.size || !record.escaped) {
    return Fail(Error::kInvalid,
                "the record lacks `num bytes` or `bytes`, which older builds of BDBTool do not "
                "print; dump the log with a newer one");
  }
  std::string bytes = Unescape(*record.escaped);
  // An editor may have added spaces to the line.
  if (bytes.size() > *record.size &&
      bytes.find_first_not_of(" \t", *record.size) == std::string::npos)
    bytes.resize(*record.size);
  if (bytes.size() != *record.size) {
    return Fail(Error::kInvalid,
                "`bytes` holds {} bytes and `num bytes` says {}; is the line whole?", bytes.size(),
                *record.size);
  }
  if (bytes.size() < kOpcodeAndLength || !bytes.starts_with("\x01\xcb")) {
    return Fail(Error::kInvalid, "`bytes` does not start with the op code and a length");
  }
  uint64_t length = 0;
  for (size_t i = 2; i < kOpcodeAndLength; ++i)
    length = length << 8 | static_cast<uint8_t>(bytes[i]);
  if (length != bytes.size() - kOpcodeAndLength) {
    return Fail(Error::kInvalid, "the length field says {} bytes, and {} follow it", length,
                bytes.size() - kOpcodeAndLength);
  }
  return bytes.substr(kOpcodeAndLength);
}

}  // namespace epochal::import
