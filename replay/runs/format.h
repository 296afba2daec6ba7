// The bytes of a run, which docs/reference/run-format.md specifies.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/prefetch.h"
#include "journal/checksum.h"
#include "journal/format.h"
#include "state/upsert/layers/piece.h"

namespace epochal::replay {

// A run is a sequence of chunks, each a checksum and then a body.
inline constexpr size_t kChecksumBytes = sizeof(uint64_t);

inline uint64_t ChunkChecksum(std::string_view body, uint64_t run_id, uint64_t offset) {
  return journal::Checksum(body) ^ (run_id + offset);
}

// A piece is sections and then a directory, which has one of these for each. A section is blocks of
// entries and then an index.
struct SectionRow {
  uint64_t index_bytes() const { return uint64_t{64} * filter_lines + uint64_t{8} * blocks; }
  state::Extent index() const { return {index_offset, kChecksumBytes + index_bytes()}; }

  uint64_t index_offset;
  uint32_t last_position;
  uint16_t blocks;
  uint16_t filter_lines;
};

// After the pieces comes a chunk with one of these for each.
struct PieceRow {
  uint64_t directory_offset;
  uint32_t sections;
  uint32_t strings;  // 1 if the values are strings.
};

// The body of the last chunk.
struct RunFooter {
  static constexpr journal::Magic kMagic = {'E', 'P', 'O', 'C', 'H', 'R', 'U', 'N'};

  journal::Magic magic;
  uint64_t id;
  uint64_t pieces;
};

// A key's place in a filter: a bit in each of the eight words of one line.
class FilterProbe {
 public:
  static constexpr size_t kWords = 8;

  FilterProbe(state::KeyHash hash, uint32_t lines)
      : line_(uint32_t{hash.group} * lines >> 16),
        bits_((uint64_t{hash.position} << 32 | uint32_t{hash.group} << 16 | hash.tag) *
              0x9E3779B97F4A7C15) {}

  size_t first_word() const { return line_ * kWords; }
  uint64_t BitIn(size_t word) const { return uint64_t{1} << (bits_ >> (58 - 6 * word) & 63); }

 private:
  uint32_t line_;
  uint64_t bits_;
};

// Reads the body of a section's index: the filter, each block's last position, and each block's
// end.
class SectionIndex {
 public:
  SectionIndex(const SectionRow& row, const char* body) : row_(row), body_(body) {}

  const char* LineOf(state::KeyHash hash) const {
    return body_ + 8 * FilterProbe(hash, row_.filter_lines).first_word();
  }

  void PrefetchFences() const {
    for (size_t at = 0; at < size_t{8} * row_.blocks; at += 64) PrefetchLine(fences() + at);
  }

  bool MayHave(state::KeyHash hash) const {
    const FilterProbe probe(hash, row_.filter_lines);
    uint64_t missing = 0;
#pragma GCC unroll 8
    for (size_t word = 0; word < FilterProbe::kWords; ++word) {
      missing |= probe.BitIn(word) & ~journal::Load<uint64_t>(LineOf(hash) + 8 * word);
    }
    return missing == 0;
  }

  uint32_t LastPositionOf(size_t block) const {
    return journal::Load<uint32_t>(fences() + 4 * block);
  }

  // The first block that ends at or after the position, or else the last.
  size_t BlockFor(uint64_t position) const {
    size_t first = 0;
    for (size_t left = row_.blocks; left > 1; left -= left / 2) {
      first += LastPositionOf(first + left / 2 - 1) < position ? left / 2 : 0;
    }
    return first;
  }

  state::Extent ExtentOf(size_t block) const {
    const uint64_t begin = block == 0 ? 0 : EndOf(block - 1);
    return {row_.index_offset - EndOf(row_.blocks - 1) + begin, EndOf(block) - begin};
  }

  // Whether the other methods can rely on it.
  bool IsWellFormed() const {
    for (size_t block = 0; block < row_.blocks; ++block) {
      const bool ascends = block == 0 || LastPositionOf(block - 1) < LastPositionOf(block);
      if (!ascends || EndOf(block) <= (block == 0 ? 0 : EndOf(block - 1)) + kChecksumBytes)
        return false;
    }
    return EndOf(row_.blocks - 1) <= row_.index_offset &&
           LastPositionOf(row_.blocks - 1) == row_.last_position;
  }

 private:
  const char* fences() const { return body_ + size_t{64} * row_.filter_lines; }

  uint64_t EndOf(size_t block) const {
    return journal::Load<uint32_t>(fences() + 4 * (row_.blocks + block));
  }

  const SectionRow& row_;
  const char* body_;
};

}  // namespace epochal::replay
