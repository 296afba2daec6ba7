#include "state/upsert/keys/key_order.h"

#include <algorithm>
#include <span>
#include <vector>

namespace epochal::state {
namespace {

// Entries lie all over memory, so the sort works on a piece of each key that is kept beside it.
struct Item {
  uint64_t piece;
  Entry entry;
};

constexpr size_t kPieceBytes = 7;
constexpr size_t kPrefetchDistance = 16;

// Packs seven bytes of the key from `depth` on, then how many it has. Pieces sort as keys do.
uint64_t PieceOf(std::string_view key, size_t depth) {
  uint64_t bytes = 0;
  const size_t size = key.copy(reinterpret_cast<char*>(&bytes), kPieceBytes, depth);
  return __builtin_bswap64(bytes) | size;
}

template <typename Visit>
void ForEachPrefetched(std::span<Item> items, const Visit& visit) {
  for (size_t i = 0; i < items.size(); ++i) {
    __builtin_prefetch(items[std::min(i + kPrefetchDistance, items.size() - 1)].entry.bytes());
    visit(items[i]);
  }
}

void Sort(std::span<Item> all) {
  struct Run {
    std::span<Item> items;  // Their keys agree in the first `depth` bytes.
    size_t depth;
  };
  for (std::vector<Run> runs = {{all, 0}}; !runs.empty();) {
    const Run run = runs.back();
    runs.pop_back();
    ForEachPrefetched(run.items,
                      [&](Item& item) { item.piece = PieceOf(item.entry.key(), run.depth); });
    std::sort(run.items.begin(), run.items.end(),
              [](const Item& a, const Item& b) { return a.piece < b.piece; });
    for (auto begin = run.items.begin(); begin != run.items.end();) {
      const uint64_t piece = begin->piece;
      const auto end =
          std::find_if(begin, run.items.end(), [piece](const Item& i) { return i.piece != piece; });
      const bool goes_on = (piece & 0xff) == kPieceBytes;
      if (end - begin > 1 && goes_on) runs.push_back({{begin, end}, run.depth + kPieceBytes});
      begin = end;
    }
  }
}

}  // namespace

void ForEachInOrder(const KeyMap& keys, const std::function<void(Entry)>& visit) {
  std::vector<Item> items;
  items.reserve(keys.size());
  keys.ForEach([&items](Entry entry) { items.push_back({0, entry}); });
  Sort(items);
  ForEachPrefetched(items, [&visit](const Item& item) { visit(item.entry); });
}

}  // namespace epochal::state
