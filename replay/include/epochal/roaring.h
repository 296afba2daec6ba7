#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace epochal {

// The docs as a Roaring bitmap in its portable format, which every Roaring library reads.
std::string ToRoaring(std::span<const uint32_t> docs);

}  // namespace epochal
