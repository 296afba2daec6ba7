// Names and choices as people and other programs spell them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

namespace epochal::input {

// Strips leading and trailing spaces, including no-break spaces.
std::string_view Trimmed(std::string_view text);

// Lowercases and drops spaces, hyphens and underscores, so that ALLOW_ALWAYS matches allowAlways.
std::string Folded(std::string_view text);

// The position of the choice that `text` spells.
absl::StatusOr<size_t> FindChoice(std::string_view text, std::span<const std::string_view> choices);

absl::StatusOr<std::string> ParseHex(std::string_view hex);

// Parses text that is only decimal digits. A number too large for 64 bits reads as UINT64_MAX.
std::optional<uint64_t> ParseDigits(std::string_view text);

}  // namespace epochal::input
