#include "base/text.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>
#include <utf8cpp/utf8.h>

namespace epochal {
namespace {

// Enough of a name to recognise it by.
constexpr size_t kShownBytes = 80;

// The controls, the line separators, and the marks that reverse the direction of text.
bool SteersTerminal(char32_t c) {
  return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
         (c >= 0x2066 && c <= 0x2069);
}

// `text` is UTF-8.
void AppendValid(std::string_view text, bool quoted, std::string& out) {
  const auto plain = [](char c) { return c >= ' ' && c < 0x7f && c != '"' && c != '\\'; };
  for (const char* at = text.begin(); at != text.end();) {
    const char* special = std::find_if_not(at, text.end(), plain);
    out.append(std::exchange(at, special), special);
    if (at == text.end()) return;
    const uint32_t c = utf8::unchecked::next(at);
    if (SteersTerminal(c)) {
      out += c == '\n' ? "\\n" : fmt::format("\\u{:04x}", c);
    } else {
      if (quoted && c < 0x80) out += '\\';
      out.append(special, at);
    }
  }
}

void AppendEscaped(std::string_view text, bool quoted, std::string& out) {
  while (true) {
    const size_t valid = utf8::find_invalid(text.begin(), text.end()) - text.begin();
    AppendValid(text.substr(0, valid), quoted, out);
    if (valid == text.size()) return;
    out += "\\ufffd";
    text.remove_prefix(valid + 1);
  }
}

}  // namespace

bool IsUtf8(std::string_view text) { return utf8::is_valid(text.begin(), text.end()); }

void AppendQuoted(std::string_view text, std::string& out) {
  out += '"';
  AppendEscaped(text, /*quoted=*/true, out);
  out += '"';
}

std::string JsonString(std::string_view text) {
  std::string out;
  AppendQuoted(text, out);
  return out;
}

std::string Quote(std::string_view text) {
  size_t shown = std::min(text.size(), kShownBytes);
  while (shown > 0 && shown < text.size() && (text[shown] & 0xc0) == 0x80) --shown;
  return JsonString(text.substr(0, shown)) + (shown < text.size() ? "..." : "");
}

std::string Printable(std::string_view text) {
  std::string out;
  AppendEscaped(text, /*quoted=*/false, out);
  return out;
}

}  // namespace epochal
