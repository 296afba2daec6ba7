#include "state/upsert/keys/key_order.h"

#include <algorithm>
#include <span>
#include <vector>

#include "base/prefetch.h"

namespace epochal::state {
namespace {

constexpr size_t kDigitBytes = 7;
constexpr size_t kPrefetchDistance = 16;

// Packs seven bytes of the key from `depth` on, then how many it has. Such digits sort as keys do.
uint64_t DigitOf(std::string_view key, size_t depth) {
  uint64_t bytes = 0;
  const size_t size = key.copy(reinterpret_cast<char*>(&bytes), kDigitBytes, depth);
  return __builtin_bswap64(bytes) | size;
}

}  // namespace

void SortByKey(std::span<SortItem> items) {
  struct Group {
    std::span<SortItem> items;  // Their keys agree in the first `depth` bytes.
    size_t depth;
  };
  for (std::vector<Group> groups = {{items, 0}}; !groups.empty();) {
    const auto [some, depth] = groups.back();
    groups.pop_back();
    for (size_t i = 0; i < some.size(); ++i) {
      PrefetchLine(some[std::min(i + kPrefetchDistance, some.size() - 1)].entry.bytes());
      some[i].scratch = DigitOf(some[i].entry.key(), depth);
    }
    std::sort(some.begin(), some.end(),
              [](const SortItem& a, const SortItem& b) { return a.scratch < b.scratch; });
    for (auto begin = some.begin(); begin != some.end();) {
      const uint64_t digit = begin->scratch;
      const auto end = std::find_if(begin, some.end(),
                                    [digit](const SortItem& i) { return i.scratch != digit; });
      const bool goes_on = (digit & 0xff) == kDigitBytes;
      if (end - begin > 1 && goes_on) groups.push_back({{begin, end}, depth + kDigitBytes});
      begin = end;
    }
  }
}

}  // namespace epochal::state
