#include "base/text.h"

#include <algorithm>
#include <array>
#include <bit>

#include <fmt/core.h>

namespace epochal {
namespace {

// Enough of a name to recognise it by.
constexpr size_t kShownBytes = 80;

struct CodePoint {
  char32_t value;
  size_t bytes;  // 0 if the text does not start with well-formed UTF-8.
};

CodePoint FirstCodePoint(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const size_t bytes = std::countl_one(lead);
  if (bytes < 2 || bytes > 4 || bytes > text.size()) return {0, 0};
  char32_t value = lead & (0x7fU >> bytes);
  for (const char byte : text.substr(1, bytes - 1)) {
    if ((byte & 0xc0) != 0x80) return {0, 0};
    value = value << 6 | (byte & 0x3f);
  }
  constexpr std::array<char32_t, 5> kShortest = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = value >= 0xd800 && value < 0xe000;
  if (value < kShortest[bytes] || value > 0x10ffff || surrogate) return {0, 0};
  return {value, bytes};
}

// The controls, the line separators, and the marks that reverse the direction of text.
bool SteersTerminal(char32_t c) {
  return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
         (c >= 0x2066 && c <= 0x2069);
}

void AppendEscaped(std::string_view text, bool quoted, std::string& out) {
  const auto plain = [](char c) { return c >= ' ' && c < 0x7f && c != '"' && c != '\\'; };
  while (true) {
    const size_t run = std::find_if_not(text.begin(), text.end(), plain) - text.begin();
    out += text.substr(0, run);
    text.remove_prefix(run);
    if (text.empty()) return;
    const CodePoint c = FirstCodePoint(text);
    if (c.bytes == 0) {
      out += "\\ufffd";
    } else if (c.value == '\n') {
      out += "\\n";
    } else if (SteersTerminal(c.value)) {
      out += fmt::format("\\u{:04x}", static_cast<uint32_t>(c.value));
    } else {
      if (quoted && c.bytes == 1) out += '\\';
      out += text.substr(0, c.bytes);
    }
    text.remove_prefix(std::max<size_t>(c.bytes, 1));
  }
}

}  // namespace

bool IsUtf8(std::string_view text) {
  while (!text.empty()) {
    const size_t bytes = FirstCodePoint(text).bytes;
    if (bytes == 0) return false;
    text.remove_prefix(bytes);
  }
  return true;
}

void AppendQuoted(std::string_view text, std::string& out) {
  out += '"';
  AppendEscaped(text, /*quoted=*/true, out);
  out += '"';
}

std::string Quote(std::string_view text) {
  size_t shown = std::min(text.size(), kShownBytes);
  while (shown > 0 && shown < text.size() && (text[shown] & 0xc0) == 0x80) --shown;
  std::string out;
  AppendQuoted(text.substr(0, shown), out);
  if (shown < text.size()) out += "...";
  return out;
}

std::string Printable(std::string_view text) {
  std::string out;
  AppendEscaped(text, /*quoted=*/false, out);
  return out;
}

}  // namespace epochal
