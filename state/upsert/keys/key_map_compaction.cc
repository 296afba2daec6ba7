// How a key map gives back the room of the keys that it has lost.
#include <algorithm>
#include <span>

#include "state/upsert/keys/hash_functions.h"
#include "state/upsert/keys/key_map.h"

namespace epochal::state {
namespace {

// The neighbouring pages that hold one prefix, and are to be one page.
struct PageRun {
  std::span<const Page* const> pages;
  uint32_t depth = 0;
  size_t keys = 0;
  size_t live_bytes = 0;

  bool NeedsRebuild() const { return pages.size() > 1 || pages[0]->dead_bytes() > live_bytes / 3; }
};

// Divides the pages of a prefix as a map that had only ever held their live keys would.
void PlanRuns(std::span<const Page* const> pages, uint32_t depth, uint32_t max_depth,
              std::vector<PageRun>& runs) {
  PageRun run{pages, depth};
  for (const Page* page : pages) {
    run.keys += page->shape().keys;
    run.live_bytes += page->shape().live_bytes;
  }
  if (pages.size() == 1 || depth == max_depth ||
      !PageShape::ShouldSplit(run.keys, run.live_bytes)) {
    return runs.push_back(run);
  }
  const auto upper = std::partition_point(pages.begin(), pages.end(), [depth](const Page* page) {
    return (page->shape().prefix & 0x80000000U >> depth) == 0;
  });
  PlanRuns({pages.begin(), upper}, depth + 1, max_depth, runs);
  PlanRuns({upper, pages.end()}, depth + 1, max_depth, runs);
}

[[gnu::flatten]] Cow<Page> Merge(const PageRun& run, bool strings, uint64_t seed) {
  PageShape shape = PageShape::For(run.keys, run.live_bytes);
  shape.prefix = run.pages[0]->shape().prefix;
  shape.depth = run.depth;
  auto merged = Cow<Page>::Make(shape, strings, run.pages[0]->memory());
  Page& target = merged.Mutable();
  for (const Page* page : run.pages) {
    page->ForEach([&](Entry entry) { target.Adopt(entry, CompleteHash(entry.key(), 0, seed)); });
  }
  return merged;
}

}  // namespace

uint64_t KeyMap::Compact() {
  if (pages_.empty()) return 0;
  const std::vector<const Page*> before = pages();
  std::vector<PageRun> runs;
  // Fewer pages lower MaxDepth, and an image of a deeper map would not load. Plan until it holds.
  for (size_t count = before.size();; count = runs.size()) {
    runs.clear();
    PlanRuns(before, 0, MaxDepth(count), runs);
    if (MaxDepth(runs.size()) == MaxDepth(count)) break;
  }
  if (std::none_of(runs.begin(), runs.end(), std::mem_fn(&PageRun::NeedsRebuild))) return 0;

  // Each old page goes as soon as it is merged, so that the next can take its memory.
  const auto take = [this](const Page* page) {
    return std::move(pages_[PageNumber({.position = page->shape().prefix})]);
  };
  uint64_t moved = 0;
  std::vector<Cow<Page>> after;
  after.reserve(runs.size());
  for (const PageRun& run : runs) {
    if (!run.NeedsRebuild()) {
      after.push_back(take(run.pages[0]));
      continue;
    }
    after.push_back(Merge(run, strings_, seed_));
    for (const Page* page : run.pages) take(page);
    moved += run.live_bytes;
  }
  KeyMap compacted(strings_, seed_, std::move(after));
  EPOCHAL_CHECK(compacted.size() == size_);
  *this = std::move(compacted);
  return moved;
}

}  // namespace epochal::state
