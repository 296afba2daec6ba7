#include "tools/import/number.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>
#include <utility>

#include <absl/strings/ascii.h>

namespace epochal::import {
namespace {

std::string_view TakeDigits(std::string_view& text) {
  const size_t size =
      std::find_if_not(text.begin(), text.end(), absl::ascii_isdigit) - text.begin();
  return std::exchange(text, text.substr(size)).substr(0, size);
}

// Moves the digits before the fraction to `plain`. False if they are grouped by other than threes.
bool TakeWholePart(std::string_view& text, char decimal, std::string& plain) {
  const std::string_view first = TakeDigits(text);
  plain += first;
  const std::array<std::string_view, 6> marks = {
      decimal == '.' ? "," : ".", " ", "'", "\u2019", "\u00a0", "\u202f"};
  for (const std::string_view mark : marks) {
    if (!text.starts_with(mark)) continue;
    while (text.starts_with(mark)) {
      text.remove_prefix(mark.size());
      const std::string_view group = TakeDigits(text);
      if (group.size() != 3) return false;
      plain += group;
    }
    return !first.empty() && first.size() <= 3 && first[0] != '0';
  }
  return true;
}

template <typename Number>
bool ParseAll(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

}  // namespace

std::optional<std::variant<int64_t, double>> ParseNumber(std::string_view text, char decimal) {
  std::string plain;
  for (const std::string_view sign : {"+", "-", "\u2212"}) {
    if (!text.starts_with(sign)) continue;
    text.remove_prefix(sign.size());
    if (sign != "+") plain += '-';
    break;
  }
  if (!TakeWholePart(text, decimal, plain)) return std::nullopt;
  std::string_view fraction;
  if (text.starts_with(decimal)) {
    text.remove_prefix(1);
    fraction = TakeDigits(text);
  }
  if (!text.empty() && text[0] != 'e' && text[0] != 'E') return std::nullopt;
  const bool whole = text.empty() && fraction.find_first_not_of('0') == std::string_view::npos;
  if (int64_t integer = 0; whole && ParseAll(plain, integer)) return integer;
  plain.append(".").append(fraction).append(text);
  if (double real = 0; ParseAll(plain, real) && std::isfinite(real)) return real;
  return std::nullopt;
}

}  // namespace epochal::import
