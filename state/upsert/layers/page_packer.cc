#include "state/upsert/layers/page_packer.h"

namespace epochal::state {
namespace {

// No page that may still split holds this many keys.
constexpr uint64_t kMostKeysPerPage = 4096;

}  // namespace

PagePacker::PagePacker(const Partition& partition, Role role)
    : partition_(partition),
      role_(role),
      strings_(partition.type == ComparisonType::kString),
      count_(role == Role::kCurrent ? partition.key_count : partition.previous_count) {}

void PagePacker::Restart(uint32_t prefix) {
  waiting_.clear();
  scan_.emplace(partition_, ScanScope{.range = {prefix, count_ == 0 ? 0 : PositionRange::kEnd},
                                      .previous = role_ == Role::kPrevious});
}

bool PagePacker::ReadMore() {
  if (!scan_->Next()) return false;
  const size_t unused = waiting_.empty() ? bytes_.size() : waiting_.front().offset;
  bytes_.erase(0, unused);
  for (Waiting& waiting : waiting_) waiting.offset -= unused;
  for (const ScannedEntry& each : scan_->entries()) {
    if (each.role != role_) continue;
    waiting_.push_back({each.hash, bytes_.size()});
    bytes_.append(each.entry.bytes(), each.entry.size());
  }
  return true;
}

Cow<Page> PagePacker::PageAt(uint32_t prefix) {
  if (!scan_ || prefix != next_prefix_) Restart(prefix);
  next_prefix_ = PositionRange::kEnd;  // So that the call after an exception starts anew.

  // The page is the widest that can begin here and need not split.
  const uint32_t max_depth = KeyMap::MaxDepth(count_ / kMostKeysPerPage + 1);
  PageShape range{.prefix = prefix, .depth = static_cast<uint8_t>(32 - std::countr_zero(prefix))};
  size_t keys = 0;
  size_t bytes = 0;
  const auto padded = [this](size_t at) { return (EntryOf(waiting_[at]).size() + 7) / 8 * 8; };
  while (keys < waiting_.size() ? waiting_[keys].hash.position < range.end()
                                : scan_->position() < range.end() && ReadMore()) {
    if (keys == waiting_.size() || waiting_[keys].hash.position >= range.end()) continue;
    bytes += padded(keys++);
    while (PageShape::ShouldSplit(keys, bytes) && range.depth < max_depth) {
      ++range.depth;
      while (keys > 0 && waiting_[keys - 1].hash.position >= range.end()) bytes -= padded(--keys);
    }
  }

  PageShape shape = PageShape::For(keys, bytes);
  shape.prefix = prefix;
  shape.depth = range.depth;
  auto page = Cow<Page>::Make(shape, strings_, nullptr);
  Page& target = page.Mutable();
  for (; keys > 0; --keys, waiting_.pop_front()) {
    target.Adopt(EntryOf(waiting_.front()), waiting_.front().hash);
  }
  next_prefix_ = shape.end();
  return page;
}

}  // namespace epochal::state
