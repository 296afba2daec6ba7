#include "replay/read/sorted_keys.h"

#include <deque>
#include <queue>

#include "base/boundaries.h"
#include "base/prefetch.h"
#include "replay/runs/run_folder.h"
#include "state/upsert/keys/key_order.h"
#include "state/upsert/layers/entry_scan.h"

namespace epochal::replay {
namespace {

using state::Entry;

void ThrowUnlessOk(const absl::Status& status) {
  if (!status.ok()) throw ReadFailure(status);
}

// A key in memory and in the file: its current entry, a byte that says whether it has a previous
// one, and then that.
struct KeyRecord {
  static constexpr size_t kMaxBytes = 2 * (Entry::kHeadBytes + 4 + 2 * kMaxTextBytes) + 1;

  Entry previous(bool strings) const {
    const char* flag = current.bytes() + current.size();
    return *flag != 0 ? Entry(flag + 1, strings) : Entry();
  }
  std::string_view bytes(bool strings) const {
    const Entry second = previous(strings);
    return {current.bytes(), current.size() + 1 + (second ? second.size() : 0)};
  }

  Entry current;
};

// Reads back one sorted part of the file.
class SortedPart {
 public:
  SortedPart(const journal::File& file, Extent extent, bool strings)
      : file_(file), unread_(extent), strings_(strings) {}

  KeyRecord front() const { return {Entry(&buffer_[at_], strings_)}; }

  // Moves to the first record or the next. Returns false after the last.
  bool Next() {
    constexpr uint64_t kReadBytes = 64 << 10;
    if (!buffer_.empty()) at_ += front().bytes(strings_).size();
    while (!HasRecord()) {
      if (unread_.size == 0) return false;
      buffer_.erase(0, std::exchange(at_, 0));
      const uint64_t size = std::min(kReadBytes, unread_.size);
      buffer_.resize(buffer_.size() + size);
      ThrowUnlessOk(file_.Read(unread_.offset, std::span(buffer_).last(size)).status());
      unread_ = {unread_.offset + size, unread_.size - size};
    }
    return true;
  }

 private:
  bool HasRecord() const {
    if (!Entry::Fits(&buffer_[at_], buffer_.size() - at_, strings_)) return false;
    const size_t after = at_ + front().current.size() + 1;
    return after <= buffer_.size() &&
           (buffer_[after - 1] == 0 ||
            Entry::Fits(&buffer_[after], buffer_.size() - after, strings_));
  }

  const journal::File& file_;
  Extent unread_;
  const bool strings_;
  std::string buffer_;
  size_t at_ = 0;
};

class KeySorter {
 public:
  KeySorter(bool strings, uint64_t memory_bytes) : strings_(strings), memory_bytes_(memory_bytes) {}

  void Add(Entry current, Entry previous) {
    constexpr size_t kSlabBytes = size_t{1} << 20;
    static_assert(KeyRecord::kMaxBytes < kSlabBytes);
    const size_t size = current.size() + 1 + (previous ? previous.size() : 0);
    if (slabs_.empty() || slabs_.back().size() + size > kSlabBytes) {
      // The list may have twice the room that it needs, and three times while it grows.
      if (slabs_.size() * kSlabBytes + 3 * items_.size() * sizeof(state::SortItem) > memory_bytes_)
        WritePart();
      slabs_.emplace_back().reserve(kSlabBytes);
    }
    std::string& slab = slabs_.back();
    items_.push_back({Entry(slab.data() + slab.size(), strings_)});
    slab.append(current.bytes(), current.size()).push_back(previous ? 1 : 0);
    if (previous) slab.append(previous.bytes(), previous.size());
  }

  void Visit(SortedKeyVisitor visit) {
    if (parts_.empty()) {
      return ForEachSorted(
          [&](KeyRecord record) { visit(record.current, record.previous(strings_)); });
    }
    WritePart();
    const auto later = [](const SortedPart* a, const SortedPart* b) {
      return a->front().current.key() > b->front().current.key();
    };
    std::priority_queue<SortedPart*, std::vector<SortedPart*>, decltype(later)> heads(later);
    for (SortedPart& part : parts_) {
      if (part.Next()) heads.push(&part);
    }
    while (!heads.empty()) {
      SortedPart* first = heads.top();
      heads.pop();
      visit(first->front().current, first->front().previous(strings_));
      if (first->Next()) heads.push(first);
    }
  }

 private:
  template <typename Take>
  void ForEachSorted(const Take& take) {
    constexpr size_t kAhead = 16;
    state::SortByKey(items_);
    for (size_t i = 0; i < items_.size(); ++i) {
      PrefetchLine(items_[std::min(i + kAhead, items_.size() - 1)].entry.bytes());
      take(KeyRecord{items_[i].entry});
    }
  }

  void WritePart() {
    constexpr size_t kWriteBytes = size_t{1} << 20;
    if (!file_.is_open()) {
      absl::StatusOr<journal::File> file = TemporaryFile({});
      ThrowUnlessOk(file.status());
      file_ = *std::move(file);
    }
    const uint64_t begin = file_bytes_;
    std::string held;
    const auto write = [&] {
      ThrowUnlessOk(file_.Write(file_bytes_, held));
      file_bytes_ += held.size();
      held.clear();
    };
    ForEachSorted([&](KeyRecord record) {
      held += record.bytes(strings_);
      if (held.size() >= kWriteBytes) write();
    });
    write();
    parts_.emplace_back(file_, Extent{begin, file_bytes_ - begin}, strings_);
    items_.clear();
    slabs_.clear();
  }

  const bool strings_;
  const uint64_t memory_bytes_;
  std::deque<std::string> slabs_;
  std::vector<state::SortItem> items_;
  journal::File file_;
  uint64_t file_bytes_ = 0;
  std::deque<SortedPart> parts_;
};

}  // namespace

void ForEachKeyInOrder(const state::Partition& partition, SortedKeyVisitor visit,
                       std::optional<uint64_t> memory_bytes) {
  KeySorter sorter(partition.type == ComparisonType::kString,
                   memory_bytes.value_or(MemoryBudget::OfProcess()->limit() / 4));
  for (state::EntryScan scan(partition); scan.Next();) {
    const std::span<const state::ScannedEntry> entries = scan.entries();
    for (size_t i = 0; i < entries.size(); ++i) {
      if (entries[i].role != state::Role::kCurrent) continue;
      const bool paired = i + 1 < entries.size() && entries[i + 1].role == state::Role::kPrevious;
      sorter.Add(entries[i].entry, paired ? entries[i + 1].entry : Entry());
    }
  }
  sorter.Visit(visit);
}

}  // namespace epochal::replay
