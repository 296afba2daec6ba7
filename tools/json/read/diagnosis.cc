#include "tools/json/read/diagnosis.h"

#include <algorithm>
#include <utility>

#include "base/errors.h"
#include "base/text.h"
#include "tools/input/json_scanner.h"

namespace epochal::json {
namespace {

struct Outline {
  uint64_t deepest = 0;
  bool unclosed = false;
  std::string_view stray_word;  // The first unquoted word that JSON lacks, such as NaN.
  bool trailing_comma = false;
  std::string_view after;  // What follows the first whole object.
};

// What Python and JavaScript print for values that JSON lacks or spells otherwise.
std::string_view StrayWord(std::string_view rest) {
  for (const std::string_view word :
       {"NaN", "Infinity", "-Infinity", "None", "True", "False", "undefined"}) {
    if (rest.starts_with(word)) return word;
  }
  return {};
}

Outline OutlineOf(std::string_view line) {
  Outline outline;
  input::JsonScanner scanner;
  char last = 0;  // The last byte outside strings that was no space.
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (!scanner.Take(c) || c == ' ' || c == '\n' || c == '\r' || c == '\t') continue;
    const char before = std::exchange(last, c);
    if (before == ',' && (c == '}' || c == ']')) outline.trailing_comma = true;
    if (before == ':' && outline.stray_word.empty()) outline.stray_word = StrayWord(line.substr(i));
    outline.deepest = std::max(outline.deepest, scanner.depth());
    if (scanner.closed()) {
      outline.after = line.substr(i + 1);
      break;
    }
  }
  outline.unclosed = scanner.depth() > 0;
  return outline;
}

std::string_view EncodingCause(std::string_view line) {
  if (line.find('\0') != std::string_view::npos) {
    return "the line holds zero bytes: it is not text, or UTF-16 that was appended to UTF-8";
  }
  return IsUtf8(line) ? "" : "the line is not UTF-8; save the file as UTF-8";
}

std::string_view LayoutCause(std::string_view line, const Outline& outline) {
  constexpr std::string_view kCrAlone = "the lines end in CR alone; save them with LF or CRLF";
  if (line.starts_with("null\r")) return kCrAlone;
  const char first = line[std::min(line.find_first_not_of(" \t\r"), line.size() - 1)];
  if (first == '[') return "expected a JSON object; an array of them must be the whole input";
  if (first == '#' || first == '/') return "JSON has no comments; remove this line";
  if (first != '{') return "expected a JSON object, one to a line";
  if (outline.unclosed) {
    return "the object does not end: it is cut short, or pretty-printed in input that starts with "
           "one to a line and needs `jq -c .`";
  }
  if (outline.trailing_comma) return "not valid JSON: a comma stands before a closing bracket";
  const size_t next = outline.after.find_first_not_of(" \t");
  if (next == std::string_view::npos) return "";
  if (outline.after[next] == '\r') return kCrAlone;
  if (outline.after[next] == ',') return "a comma follows the object; lines need none";
  return "more follows the object; give one object per line";
}

}  // namespace

absl::Status Diagnose(std::string_view line, const absl::Status& fault) {
  if (line.empty()) return fault;
  std::string_view cause = EncodingCause(line);
  if (cause.empty()) {
    const Outline outline = OutlineOf(line);
    if (outline.deepest > kMaxDepth) {
      return Fail(Error::kLimit, "the line is nested deeper than the limit of {}", kMaxDepth);
    }
    if (!outline.stray_word.empty()) {
      return Fail(Error::kInvalid, "not valid JSON: {} is no JSON value", outline.stray_word);
    }
    cause = LayoutCause(line, outline);
  }
  return cause.empty() ? fault : MakeError(Error::kInvalid, cause);
}

}  // namespace epochal::json
