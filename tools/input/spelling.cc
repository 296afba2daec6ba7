#include "tools/input/spelling.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/errors.h"
#include "base/text.h"

namespace epochal::input {
namespace {

constexpr std::array<std::string_view, 6> kSpaces = {" ", "\t", "\r", "\n", "\u00a0", "\ufeff"};

// Pinot's and Doris's words for ours, folded.
constexpr std::array<std::pair<std::string_view, std::string_view>, 2> kSynonyms = {
    {{"default", "restricted"}, {"canceled", "cancelled"}}};

}  // namespace

std::string_view Trimmed(std::string_view text) {
  for (size_t before = SIZE_MAX; text.size() < before;) {
    before = text.size();
    for (const std::string_view space : kSpaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string Folded(std::string_view text) {
  std::string folded;
  for (text = Trimmed(text); !text.empty(); text = Trimmed(text.substr(1))) {
    if (text[0] != '_' && text[0] != '-') folded += absl::ascii_tolower(text[0]);
  }
  return folded;
}

absl::StatusOr<size_t> FindChoice(std::string_view text,
                                  std::span<const std::string_view> choices) {
  std::string folded = Folded(text);
  for (const auto& [theirs, ours] : kSynonyms) {
    if (folded == theirs) folded = ours;
  }
  for (size_t i = 0; i < choices.size(); ++i) {
    if (Folded(choices[i]) == folded) return i;
  }
  return Fail(Error::kInvalid, "{} is none of {}", Quote(text), fmt::join(choices, ", "));
}

absl::StatusOr<std::string> ParseHex(std::string_view hex) {
  if (hex.size() % 2 != 0 || !std::all_of(hex.begin(), hex.end(), absl::ascii_isxdigit)) {
    return Fail(Error::kInvalid, "expected pairs of hex digits");
  }
  // No overload of absl::HexStringToBytes both exists in Debian 12 and is current in Debian 13.
  std::string bytes;
  for (size_t at = 0; at < hex.size(); at += 2) {
    uint8_t byte = 0;
    std::from_chars(hex.data() + at, hex.data() + at + 2, byte, 16);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::optional<uint64_t> ParseDigits(std::string_view text) {
  if (text.empty() || !std::all_of(text.begin(), text.end(), absl::ascii_isdigit)) return {};
  uint64_t number = UINT64_MAX;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

}  // namespace epochal::input
