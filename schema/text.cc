#include "schema/text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <numeric>

#include <fmt/core.h>

namespace epochal {
namespace {

// Enough of a name to recognise it by, in a message or when looking for a typing error.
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

// How many typing errors lie between the beginnings of two names, whatever their case.
size_t Distance(std::string_view a, std::string_view b) {
  a = a.substr(0, kShownBytes);
  b = b.substr(0, kShownBytes);
  const auto same = [&](size_t i, size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) ==
           std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::array<std::array<uint16_t, kShownBytes + 1>, 3> rows{};  // The last three.
  std::iota(rows[0].begin(), rows[0].end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    auto& row = rows[i % 3];
    const auto& above = rows[(i - 1) % 3];
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j - 1] + (same(i, j) ? 0 : 1), above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {  // Two letters were swapped.
        row[j] = std::min<int>(row[j], rows[(i - 2) % 3][j - 2] + 1);
      }
    }
  }
  return rows[a.size() % 3][b.size()];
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

std::string_view Nearest(std::string_view name, std::span<const std::string_view> candidates) {
  std::string_view nearest;
  size_t least = kShownBytes + 1;
  for (const std::string_view candidate : candidates) {
    const size_t distance = Distance(name, candidate);
    if (distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string Suggest(std::string_view name, std::span<const std::string_view> candidates) {
  if (candidates.empty() || name.size() > kShownBytes) return "";
  const std::string_view nearest = Nearest(name, candidates);
  if (Distance(name, nearest) > std::min<size_t>(name.size() / 3, 3)) return "";
  return fmt::format(" (did you mean {}?)", Quote(nearest));
}

}  // namespace epochal
