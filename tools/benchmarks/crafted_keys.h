// Keys that an adversary would choose.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>

namespace epochal::bench {

// The inverse of an odd number, modulo 2^64, by Newton's method.
constexpr uint64_t Inverse(uint64_t odd) {
  uint64_t inverse = odd;
  for (int i = 0; i < 5; ++i) inverse *= 2 - odd * inverse;
  return inverse;
}

// Keys of 16 bytes that all have one XXH64, and so one digest bucket. The second word is chosen to
// cancel the hash's state after the first.
inline std::string CraftedKey(uint64_t number) {
  constexpr uint64_t kPrime1 = 0x9E3779B185EBCA87;
  constexpr uint64_t kPrime2 = 0xC2B2AE3D27D4EB4F;
  constexpr uint64_t kPrime4 = 0x85EBCA77C2B2AE63;
  constexpr uint64_t kPrime5 = 0x27D4EB2F165667C5;
  const uint64_t mixed = std::rotl(number * kPrime2, 31) * kPrime1;
  const uint64_t state = std::rotl((kPrime5 + 16) ^ mixed, 27) * kPrime1 + kPrime4;
  const std::array words = {number, std::rotr(state * Inverse(kPrime1), 31) * Inverse(kPrime2)};
  return {reinterpret_cast<const char*>(words.data()), sizeof(words)};
}

}  // namespace epochal::bench
