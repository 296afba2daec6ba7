#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace epochal::state {

// Numbers distinct things from 0, in the order in which they are first met. The caller keeps the
// things. It is a flat hash table that, unlike Abseil's, survives a failed allocation.
class Numbering {
 public:
  // The number of the thing with this hash for which `is_it(number)` holds, or else the next
  // number, and whether that is new.
  template <typename IsIt>
  std::pair<uint32_t, bool> Add(uint32_t hash, const IsIt& is_it) {
    if (size_t{count_} * 2 >= slots_.size()) Grow();
    Slot& slot = Probe(slots_, hash, is_it);
    if (slot.number != kFree) return {slot.number, false};
    slot = {hash, count_};
    return {count_++, true};
  }

 private:
  static constexpr uint32_t kFree = UINT32_MAX;

  struct Slot {
    uint32_t hash = 0;  // Kept, so that growing need not visit the things.
    uint32_t number = kFree;
  };

  template <typename IsIt>
  static Slot& Probe(std::vector<Slot>& slots, uint32_t hash, const IsIt& is_it) {
    for (size_t at = hash;; ++at) {
      Slot& slot = slots[at & (slots.size() - 1)];
      if (slot.number == kFree || (slot.hash == hash && is_it(slot.number))) return slot;
    }
  }

  void Grow() {
    std::vector<Slot> larger(std::max<size_t>(2 * slots_.size(), 32));
    for (const Slot slot : slots_) {
      if (slot.number != kFree) Probe(larger, slot.hash, [](uint32_t) { return false; }) = slot;
    }
    slots_ = std::move(larger);
  }

  std::vector<Slot> slots_;  // A power of two of them, at most half in use.
  uint32_t count_ = 0;
};

}  // namespace epochal::state
