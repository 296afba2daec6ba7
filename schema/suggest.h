// Guessing the name that was meant.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace epochal {

// ` (did you mean "x"?)` for the candidate nearest to `name`, or nothing if none is near.
std::string Suggest(std::string_view name, std::span<const std::string_view> candidates);

// The candidate that the fewest edits turn `name` into. `candidates` must not be empty.
std::string_view Nearest(std::string_view name, std::span<const std::string_view> candidates);

}  // namespace epochal
