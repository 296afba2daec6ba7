#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

namespace epochal::import {

// A finite number with `decimal` (a point or a comma) before its fraction. The other of the two,
// a space or an apostrophe may group its thousands. It is an integer if it is whole and fits.
std::optional<std::variant<int64_t, double>> ParseNumber(std::string_view text, char decimal);

}  // namespace epochal::import
