#pragma once

#include <cstdint>
#include <string_view>

namespace epochal::journal {

// XXH3, 64 bits. The seed binds the checksum to where the bytes belong.
uint64_t Checksum(std::string_view bytes, uint64_t seed = 0);

}  // namespace epochal::journal
