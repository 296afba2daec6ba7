#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "replay/memory/budget.h"

namespace epochal::replay {

// Holds the cached indexes of one piece, which only ever leave together. It grows by doubling up to
// a huge page, so the first lookup after a start touches little memory, and the filters of a large
// piece cause few misses in the TLB. One thread may call at a time.
class IndexArena {
 public:
  explicit IndexArena(MemoryBudget& budget) : budget_(budget) {}
  IndexArena(const IndexArena&) = delete;
  IndexArena& operator=(const IndexArena&) = delete;
  ~IndexArena() { Clear(); }

  // What an index of that size takes here.
  static uint64_t RoomFor(uint64_t index_bytes);

  // Returns a copy that is aligned to a cache line, or null if the budget has no room.
  // `piece_room` is what all indexes of the piece would take.
  const char* Keep(std::string_view index, uint64_t piece_room);

  void Clear();

 private:
  using Chunk = std::unique_ptr<char, void (*)(char*)>;

  MemoryBudget& budget_;
  std::vector<Chunk> chunks_;
  uint64_t chunk_bytes_ = 0;  // Of all, which the budget counts.
  uint64_t kept_bytes_ = 0;
  char* next_ = nullptr;  // In the last chunk, which has `left_` bytes from there.
  uint64_t left_ = 0;
};

}  // namespace epochal::replay
