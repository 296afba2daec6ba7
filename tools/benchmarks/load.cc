#include "tools/benchmarks/load.h"

#include <bit>
#include <cmath>

#include "journal/checksum.h"
#include "tools/benchmarks/crafted_keys.h"

namespace epochal::bench {
namespace {

// A fixed random permutation of the numbers of `bits` bits.
uint64_t Scramble(uint64_t number, int bits) {
  for (const uint64_t odd : {0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB}) {
    number = (number + 1) * odd & UINT64_MAX >> (64 - bits);
    number ^= number >> bits / 2;
  }
  return number;
}

// A fixed random permutation of the numbers below `bound`.
uint64_t Shuffle(uint64_t number, uint64_t bound) {
  do {
    number = Scramble(number, static_cast<int>(std::bit_width(bound)));
  } while (number >= bound);
  return number;
}

}  // namespace

void Load::AppendKey(uint64_t record, std::string& out) const {
  const uint64_t draw = Shuffle(record, records);
  uint64_t number = draw % (keys / partitions) * partitions + record / kBatch % partitions;
  if (kind == Keys::kSkewed) {
    number = static_cast<uint64_t>(
        std::pow(keys, static_cast<double>(draw) / static_cast<double>(records)));
  }
  if (kind == Keys::kCrafted) {
    out += CraftedKey(number);
    return;
  }
  out.append(key_bytes - kKeyBytes, 'k');
  AppendNumberedKey(number, out);
}

void AppendNumberedKey(uint64_t number, std::string& out) {
  out.resize(out.size() + kKeyBytes);
  char* digit = out.data() + out.size() - kKeyBytes;
  for (uint64_t bits = Scramble(number, 64), i = 0; i < kKeyBytes; ++i, bits >>= 4) {
    *digit++ = "0123456789abcdef"[bits % 16];
  }
}

std::string Load::Column(uint64_t count) const {
  std::string column;
  column.reserve(count * key_bytes);
  for (uint64_t record = 0; record < count; ++record) AppendKey(record, column);
  return column;
}

void Contents::Add(std::string_view key, uint64_t value) {
  ++keys;
  sum += journal::Checksum(key, value);
}

}  // namespace epochal::bench
