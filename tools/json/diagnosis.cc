#include "tools/json/diagnosis.h"

#include <algorithm>

#include "schema/fail.h"
#include "schema/text.h"

namespace epochal::json {
namespace {

struct Brackets {
  int deepest = 0;
  bool unclosed = false;
  std::string_view after;  // What follows the first whole object.
};

Brackets MatchBrackets(std::string_view line) {
  Brackets brackets;
  int depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (c == '"') in_string = !in_string;
    if (in_string) {
      if (c == '\\') ++i;
    } else if (c == '{' || c == '[') {
      brackets.deepest = std::max(brackets.deepest, ++depth);
    } else if ((c == '}' || c == ']') && --depth == 0) {
      brackets.after = line.substr(i + 1);
      break;
    }
  }
  brackets.unclosed = depth > 0;
  return brackets;
}

std::string_view EncodingCause(std::string_view line) {
  if (line.starts_with("\x1f\x8b") || line.starts_with("PK\x03\x04") ||
      line.starts_with("\x28\xb5\x2f\xfd")) {
    return "the input is compressed; unpack it first";
  }
  if (line.starts_with("\xff\xfe") || line.starts_with("\xfe\xff") ||
      line.substr(0, 2).find('\0') != std::string_view::npos) {
    return "the input is UTF-16 or UTF-32, or not text; save it as UTF-8";
  }
  return IsUtf8(line) ? "" : "the line is not UTF-8; save the file as UTF-8";
}

std::string_view LayoutCause(std::string_view line, const Brackets& brackets) {
  const char first = line[std::min(line.find_first_not_of(" \t\r"), line.size() - 1)];
  if (first == '[') return "this is a JSON array; give one object per line, as `jq -c '.[]'` does";
  if (first == '#' || first == '/') return "JSON has no comments; remove this line";
  if (first != '{') return "expected a JSON object, one to a line";
  if (brackets.unclosed) {
    return "the object does not end on this line: it is cut short, or pretty-printed and needs "
           "`jq -c .`";
  }
  const size_t next = brackets.after.find_first_not_of(" \t");
  if (next == std::string_view::npos) return "";
  if (brackets.after[next] == '\r') return "the lines end in CR alone; save them with LF or CRLF";
  if (brackets.after[next] == ',') return "a comma follows the object; lines need none";
  return "more follows the object; give one object per line";
}

}  // namespace

absl::Status Diagnose(std::string_view line, const absl::Status& fault) {
  if (line.empty()) return fault;
  std::string_view cause = EncodingCause(line);
  if (cause.empty()) {
    const Brackets brackets = MatchBrackets(line);
    if (brackets.deepest > kMaxDepth) {
      return Fail(Error::kLimit, "the line is nested deeper than the limit of {}", kMaxDepth);
    }
    cause = LayoutCause(line, brackets);
  }
  return cause.empty() ? fault : MakeError(Error::kInvalid, cause);
}

}  // namespace epochal::json
